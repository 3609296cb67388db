package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// newHosts starts bare hosts, and a shell from which to purge them.
func newHosts(t *testing.T, n int) (*lab.Lab, []*lab.Host, *operator.Shell) {
	t.Helper()
	t.Parallel()
	l := lab.New(t)
	sh := operator.NewShell(t, l.Dir)
	t.Cleanup(func() { sh.AssertNoSecrets(l.Secrets()) })
	return l, l.Hosts(n), sh
}

func purgeArgs(l *lab.Lab, hosts []*lab.Host, flags ...string) []string {
	args := append([]string{"purge", "--json", "-i", l.KeyFile, "--known-hosts", l.KnownHosts}, flags...)
	for _, h := range hosts {
		args = append(args, "rke@"+h.Address)
	}
	return args
}

// leftoverSpec puts one pod and a bystander on a host, and writes a spec for it to specs/staging.yaml.
func leftoverSpec(l *lab.Lab, host *lab.Host, dockerSocket string) string {
	host.LeftoverPod("web")
	host.Bystander()
	return l.WriteFile("specs/staging.yaml", fmt.Sprintf(
		"name: staging\nssh: {user: rke, keyFile: %q, knownHosts: %q}\nnodes: [{address: %s, dockerSocket: %q}]\n",
		l.KeyFile, l.KnownHosts, host.Address, dockerSocket))
}

// writeSpec writes sundown.yaml, with the lab's name and login.
func writeSpec(l *lab.Lab, s spec.Spec) {
	s.Name, s.SSH = lab.ClusterName, spec.SSH{User: "rke", KeyFile: l.KeyFile, KnownHosts: l.KnownHosts}
	text, err := json.Marshal(s)
	if err != nil {
		panic(err)
	}
	l.WriteFile("sundown.yaml", string(text))
}

func writeNodes(l *lab.Lab, nodes ...spec.Node) { writeSpec(l, spec.Spec{Nodes: nodes}) }

func contents(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
