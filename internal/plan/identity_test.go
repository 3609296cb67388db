package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// Each bundle is written as the names of its certificates.
func TestASharedRootDoesNotMakeOneCluster(t *testing.T) {
	for _, c := range []struct{ name, rancher, kubernetes, host, local, want string }{
		{"the whole chain everywhere", "ours root", "ours root", "ours root", "local root", ""},
		{"a host with only the intermediate", "ours root", "ours root", "ours", "local root", ""},
		{"a cluster that publishes only the intermediate", "ours", "ours", "ours root", "local", ""},
		{"a host ahead in a rotation", "old root", "old root", "new old root", "local root", ""},
		{"Rancher and a host behind in a rotation", "old root", "new old root", "old root", "local root", ""},
		{"a host that has ended a rotation", "new old root", "new old root", "new root", "local root", ""},
		{"a host of a sibling cluster", "ours root", "ours root", "theirs root", "local", "n0 wrong-cluster"},
		{"a sibling under a shared intermediate too", "ours site root", "ours site root", "theirs site root", "local", "n0 wrong-cluster"},
		{"a kubeconfig of a sibling cluster", "ours root", "theirs root", "ours root", "local", "mixed-clusters"},
		{"a host of Rancher's own cluster", "ours root", "ours root", "local root", "local root", "n0 rancher-server"},
	} {
		f := healthy(1)
		f.Spec.Kubernetes = &spec.Kubernetes{}
		f.Rancher.Facts.CAs, f.Rancher.Facts.ServerCAs = strings.Fields(c.rancher), strings.Fields(c.local)
		f.Kubernetes.Facts.CAs, f.Nodes[0].Scan.Facts.CAs = strings.Fields(c.kubernetes), strings.Fields(c.host)
		_, problems := Decide(f)
		assert.Equal(t, c.want, codes(problems), c.name)
	}
}

func TestHostsOfSiblingClustersAreNotPurgedTogether(t *testing.T) {
	f := healthy(2)
	f.dropCluster()
	f.Live = true
	f.Nodes[0].Scan.Facts.CAs, f.Nodes[1].Scan.Facts.CAs = facts.CAs{"ours", "root"}, facts.CAs{"root", "theirs"}
	_, problems := Decide(f)
	assert.Equal(t, "192.0.2.1 mixed-clusters", codes(problems))

	f.Format1 = true
	_, problems = DecideFormat1(f)
	assert.Empty(t, problems, "a history of v0.1.0 replays the decision that it took")
}
