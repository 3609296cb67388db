package e2e_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

func TestAHookOnTheNodeHoldsThePurgeUntilItPassesOrIsSkipped(t *testing.T) {
	l, hosts, sh := newHosts(t, 2)
	for _, h := range hosts {
		h.LeftoverPod("web")
	}
	hosts[1].Bystander()
	hosts[0].Run("touch /tmp/ready")
	s := spec.Spec{
		Nodes: []spec.Node{{Address: hosts[0].Address, Name: "one"}, {Address: hosts[1].Address, Name: "two"}},
		Hooks: []spec.Hook{{Name: "leave", Before: spec.BeforePurge, Run: `
			printf '%s\n' "$SUNDOWN_CLUSTER $SUNDOWN_NODE $SUNDOWN_NODE_ADDRESS $(docker ps -q | wc -l)" >>/tmp/ran
			test -e /tmp/ready || { echo "consul is not ready" >&2; exit 7; }`}},
	}
	writeSpec(l, s)

	assert.Contains(t, sh.Run("plan").Exits(0).Stdout, "Run the hook leave on each node")
	blocked := sh.Run("destroy", "--yes", "--json").Exits(4)
	require.Equal(t, []string{"two hook-failed"}, blocked.Problems())
	for _, text := range []string{"status 7", "consul is not ready", "--skip leave:two"} {
		assert.Contains(t, blocked.Stderr, text)
	}
	assert.Equal(t, "1", hosts[1].Run("wc -l </tmp/ran"), "a failed hook is not repeated unasked")

	s.Hooks[0].Run, s.Hooks[0].Timeout = "sleep 4321 & wait", spec.Duration(time.Second)
	writeSpec(l, s)
	sh.Run("destroy", "--yes").Exits(4)
	assert.Contains(t, sh.Run("approve", lab.ClusterName, "--yes").Exits(4).Stderr, "stopped after 1s")
	operator.Eventually(t, "the hook's end", func() bool { return hosts[1].Run("pgrep -cx -f 'sleep 4321' || true") == "0" })
	assert.Len(t, hosts[0].Containers(), 2)

	sh.Run("destroy", "--yes", "--skip", "leave:two").Exits(0)
	assert.Equal(t, "staging one "+hosts[0].Address+" 2", hosts[0].Run("cat /tmp/ran"))
	assert.Empty(t, hosts[0].Containers())
	assert.Equal(t, []string{"etcd"}, hosts[1].Containers())
}

func TestAResourcesHookRunsOnTheWorkerBeforeItIsDeleted(t *testing.T) {
	_, hosts, _ := newHosts(t, 1)
	d := newDesk(t, hosts[0])
	const bystander = `resource "terraform_data" "bystander" {}` + "\n"
	d.write("main.tf", bystander+`resource "terraform_data" "agent" { for_each = toset(["a $(exit 1)", "c"]) }`)
	d.sh("terraform init && terraform apply -auto-approve").Exits(0)
	d.write("sundown.yaml", "name: staging\nterraform: {dir: .}\nhooks:\n  - {name: detach, resource: terraform_data.agent, run: ./detach.sh}\n")
	d.write("detach.sh", "#!/bin/sh\necho \"using $API_TOKEN\"; exit 1\n")

	// The resource leaves the configuration, and with it any provisioner that it had.
	d.write("main.tf", bystander)
	blocked := d.sh("API_TOKEN=hunter2hunter2 sundown apply --yes").Exits(4).Stdout
	assert.Contains(t, blocked, "using (redacted)")
	d.sh("grep -r hunter2hunter2 .local").Exits(1)
	assert.Equal(t, "3", d.sh("terraform state list | wc -l").Stdout)

	d.write("detach.sh", "#!/bin/sh\nterraform state list | grep -F \"$SUNDOWN_RESOURCE\" >>detached\n")
	d.sh("sundown apply --yes").Exits(0)
	assert.Equal(t, "terraform_data.agent[\"a $(exit 1)\"]\nterraform_data.agent[\"c\"]", d.Run("cat /srv/desk/detached"))
	assert.Equal(t, "terraform_data.bystander", d.sh("terraform state list").Stdout)
}
