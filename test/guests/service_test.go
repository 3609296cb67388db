//go:build vm

package guests_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/guest"
	"github.com/sundown/sundown/test/lab/manual"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// The hook shows as whom the worker runs, and what its sandbox lets it write.
const serviceSpec = `name: staging
kubernetes: {kubeconfig: /etc/sundown/secrets/kubeconfig}
ssh: {user: rke, keyFile: /etc/sundown/secrets/key, knownHosts: /etc/sundown/secrets/known_hosts}
terraform: {dir: /var/lib/sundown/infra, targets: [terraform_data.network]}
hooks:
  - {name: probe, before: purge, on: worker, run: "id -un >/var/lib/sundown/user; ! touch /srv/open/file"}
`

// The guest runs only the worker here. The cluster that it tears down is on a lab host.
func TestTheWorkersUnitDoesATeardownUnderSystemd(t *testing.T) {
	t.Parallel()
	n := newNode(t, guest.Start)
	c := n.lab.Cluster(1, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	c.Hosts[0].Bystander()
	// The dev server's parts reach each other on loopback, so it listens on both of the lab's addresses.
	temporal := lab.NewEndpoint()
	n.shell.Spawn(exec.Command(tools.Need(t, tools.Temporal), "server", "start-dev", "--headless", "--log-level", "error",
		"--ip", "0.0.0.0", "--port", fmt.Sprint(temporal.Port()), "--dynamic-config-value", "frontend.enableServerVersionCheck=false"))
	n.shell.Vars = append(n.shell.Vars, "TEMPORAL_ADDRESS="+temporal.String())

	n.Upload(operator.Program("sundown-worker"), "/usr/local/bin/sundown-worker")
	n.Upload(tools.Need(t, tools.Terraform), "/usr/local/bin/terraform")
	n.WriteFile("/root/deploy/sundown-worker.service", read(t, "../../deploy/sundown-worker.service"), 0o644)
	n.Run(strings.ReplaceAll(installSteps(t), "temporal.example.com:7233", temporal.String()))
	for name, path := range map[string]string{"kubeconfig": c.Kubernetes.Kubeconfig, "key": c.KeyFile, "known_hosts": c.KnownHosts} {
		n.WriteFile("/etc/sundown/secrets/"+name, read(t, path), 0o640)
	}
	n.WriteFile("/etc/sundown/specs/staging.yaml", serviceSpec, 0o644)
	n.WriteFile("/var/lib/sundown/infra/main.tf", `resource "terraform_data" "network" {}`+"\n"+`resource "terraform_data" "bystander" {}`, 0o644)
	n.Run(`mkdir -m 777 /srv/open; chgrp sundown /etc/sundown/secrets/*; chown -R sundown /var/lib/sundown/infra; cd /var/lib/sundown/infra
		sudo -u sundown CHECKPOINT_DISABLE=1 sh -ec 'terraform init; terraform apply -auto-approve'
		until busybox wget -qO- http://127.0.0.1:9464/readyz; do systemctl is-active sundown-worker; sleep 1; done`)
	n.reached("the worker is ready")

	assert.Equal(t, spec.StatusDone, n.shell.Run("destroy", "--cluster", "staging", "--yes", "--json").Exits(0).Report().Status)
	n.reached("destroyed")
	assert.Equal(t, []string{"etcd"}, c.Hosts[0].Containers())
	state := n.Run("cat /var/lib/sundown/infra/terraform.tfstate")
	assert.Contains(t, state, `"bystander"`)
	assert.NotContains(t, state, `"network"`)
	assert.Equal(t, "sundown", n.Run("cat /var/lib/sundown/user; ls /srv/open"))
	assert.ElementsMatch(t, []string{"NRestarts=0", "Result=success", "ExecMainStatus=0"},
		strings.Fields(n.Run("systemctl stop sundown-worker; systemctl show --property NRestarts,Result,ExecMainStatus sundown-worker")))
}

// installSteps are the manual's.
func installSteps(t *testing.T) string {
	blocks := manual.Read(t, "../../docs/team.md").Blocks
	i := slices.IndexFunc(blocks, func(b manual.Block) bool { return b.Heading == "systemd" })
	require.NotEqual(t, -1, i, "docs/team.md has no commands under systemd")
	return blocks[i].Text
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
