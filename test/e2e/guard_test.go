package e2e_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
)

func TestTheLabRunsAWorkersHookOnlyInsideAHost(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	hosts[0].LeftoverPod("web")
	hosts[0].Bystander()
	ran := filepath.Join("/tmp", filepath.Base(l.Dir))
	writeSpec(l, spec.Spec{
		Nodes: []spec.Node{{Address: hosts[0].Address}},
		Hooks: []spec.Hook{{Name: "mark", Before: spec.BeforePurge, On: spec.OnWorker, Run: spec.Command("touch " + ran)}},
	})

	assert.Contains(t, sh.Run("destroy", "--yes").Exits(4).Stderr, "the lab runs no hook outside a host")
	sh.Vars = append(sh.Vars, hosts[0].TakeHooks())
	sh.Run("destroy", "--yes").Exits(0)

	hosts[0].Run("test -e " + ran)
	assert.NoFileExists(t, ran)
	assert.Equal(t, []string{"etcd"}, hosts[0].Containers())
}
