package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

func TestAHostTakenOutOfTheSpecAtThePromptIsLeftAlone(t *testing.T) {
	l, hosts, sh := newHosts(t, 2)
	for _, h := range hosts {
		h.LeftoverPod("web")
	}
	before := hosts[1].Containers()
	writeNodes(l, spec.Node{Address: hosts[0].Address}, spec.Node{Address: hosts[1].Address})

	run := sh.StartOnTerminal("destroy")
	run.Await(prompt)
	writeNodes(l, spec.Node{Address: hosts[0].Address})
	run.TypeLine(lab.ClusterName)
	run.Wait().Exits(0)
	assert.Empty(t, hosts[0].Containers())
	assert.Equal(t, before, hosts[1].Containers())
}
