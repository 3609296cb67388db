package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
)

// withHostsThatAreNoNodes is a cluster of one node and two more hosts.
func withHostsThatAreNoNodes(scan facts.Host) Findings {
	f := healthy(3)
	f.Kubernetes.Facts.Members = f.Kubernetes.Facts.Members[:1]
	f.Nodes = append(f.Nodes[:1], f.Listed()[1:]...)
	for i := 1; i < 3; i++ {
		scan.ID = facts.HostID{HostKey: ip(i)}
		f.Nodes[i].Scan.Facts = scan
	}
	return f
}

func TestAHostWithOnlyEtcdIsTiedToItsCluster(t *testing.T) {
	etcd := facts.Host{Etcd: facts.EtcdRuns, Layout: facts.Layout{EtcdCAs: facts.CAs{"our etcd"}}, Remove: facts.Items{Total: 1}}
	trusted := func(f *Findings) { f.Nodes[0].Scan.Facts.Layout.EtcdCAs = etcd.Layout.EtcdCAs }
	mistyped := func(f *Findings) { f.Nodes[2].Scan.Facts.Layout.EtcdCAs = facts.CAs{"their etcd"} }
	stopped := func(f *Findings) {
		f.Nodes[1].Scan.Facts.Etcd, f.Nodes[2].Scan.Facts.Etcd = facts.EtcdStopped, facts.EtcdStopped
	}
	live := func(f *Findings) { f.Live = true }
	noSpec := func(f *Findings) {
		f.dropCluster()
		f.Nodes[0].Scan.Facts.APIAnswers = false
	}
	const both = "192.0.2.1 cluster-live, 192.0.2.2 cluster-live"
	for name, test := range map[string]struct {
		changes []func(*Findings)
		want    string
	}{
		"a node trusts it":                  {[]func(*Findings){trusted}, ""},
		"one is another's":                  {[]func(*Findings){trusted, mistyped, stopped, live}, "192.0.2.2 wrong-cluster"},
		"no node trusts it":                 {[]func(*Findings){stopped}, both},
		"it runs, with no cluster named":    {[]func(*Findings){noSpec}, both},
		"it is stopped, with none named":    {[]func(*Findings){noSpec, stopped}, ""},
		"the user's word":                   {[]func(*Findings){noSpec, live}, ""},
		"two etcds, whatever the user says": {[]func(*Findings){noSpec, live, mistyped}, "192.0.2.2 mixed-clusters"},
	} {
		f := withHostsThatAreNoNodes(etcd)
		for _, change := range test.changes {
			change(&f)
		}
		_, problems := Decide(f)
		assert.Equal(t, test.want, codes(problems), name)
	}
}

func TestAControllerWithNoKubeletIsKnownByItsCA(t *testing.T) {
	f := withHostsThatAreNoNodes(facts.Host{CAs: ours, NoKubelet: true, APIAnswers: true, Remove: facts.Items{Total: 1}})
	_, problems := Decide(f)
	assert.Empty(t, problems)

	f.Nodes[1].Scan.Facts.CAs, f.Nodes[2].Scan.Facts.NoKubelet = theirs, false
	_, problems = Decide(f)
	assert.Equal(t, "192.0.2.1 wrong-cluster, 192.0.2.2 cluster-live", codes(problems))
}
