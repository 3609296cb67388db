package simulated

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/fakerancher"
)

// BystanderResource is the one resource in Terraform's state that is not the cluster's.
const BystanderResource = "terraform_data.bystander"

// Managed is a three-node cluster in the stand-in for Rancher.
type Managed struct {
	*Cluster
	InRancher *fakerancher.Cluster
	// BystanderInRancher is another cluster on the same server.
	BystanderInRancher *fakerancher.Cluster
	// Terraform is the program that holds the machines, or empty if there are none.
	Terraform string
}

// NewManaged starts the cluster "staging". It has machines only if Terraform or OpenTofu is on PATH.
func NewManaged(t T) *Managed {
	const pods = 2
	var hosts []*Host
	var nodes []fakerancher.Node
	for i := range 3 {
		h := newHost(fmt.Sprint("node", i+1), i, pods)
		h.addRKEContainers("kube-proxy")
		hosts, nodes = append(hosts, h), append(nodes, fakerancher.Node{Name: h.Name, Address: h.Address, ControlPlane: i == 0})
	}
	hosts[0].addRKEContainers("etcd", "kube-apiserver")
	m := &Managed{Cluster: start(t, hosts)}

	rancher, err := fakerancher.Start("127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = rancher.Close() })
	m.InRancher = rancher.AddCluster(fakerancher.Spec{Name: "staging", CA: m.api.CAData, API: m.api, Nodes: nodes})
	m.BystanderInRancher = rancher.AddCluster(fakerancher.Spec{Name: "production"})
	m.write("rancher-ca.pem", string(rancher.CA))
	m.write("rancher-token", rancher.Token)

	spec := fmt.Sprintf("name: staging\nrancher: {url: %q, tokenFile: rancher-token, caFile: rancher-ca.pem}\n", rancher.URL) + m.sshSection()
	for _, program := range []string{"terraform", "tofu"} {
		if _, err := exec.LookPath(program); err == nil {
			m.createMachines(program)
			spec += "terraform: {dir: infra, targets: [terraform_data.vm]}\n"
			break
		}
	}
	m.write("sundown.yaml", spec)
	return m
}

// Command prepares a program to run beside the spec. It gets none of the user's settings, which could lead it to
// a real Temporal server, webhook, proxy or bastion.
func (m *Managed) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = m.Dir
	cmd.Env = []string{"HOME=" + m.Dir, "TMPDIR=" + m.Dir, "CHECKPOINT_DISABLE=1"}
	for _, name := range []string{"PATH", "TERM", "LANG", "LC_ALL", "NO_COLOR"} {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}

// createMachines uses no provider and no provisioner, so a machine is only an entry in the state.
func (m *Managed) createMachines(program string) {
	m.Terraform = program
	addresses := map[string]string{}
	for _, h := range m.Hosts {
		addresses[h.Name] = h.Address
	}
	byName, err := json.Marshal(addresses)
	require.NoError(m.t, err)
	m.write(filepath.Join("infra", "main.tf"), fmt.Sprintf(`resource "terraform_data" "vm" {
  for_each = %s
  input    = { name = each.key, address = each.value }
}

resource "terraform_data" "bystander" {}
`, byName))
	m.terraform("init")
	m.terraform("apply", "-auto-approve")
}

// Resources returns the addresses in Terraform's state, sorted, or nil without Terraform.
func (m *Managed) Resources() []string {
	if m.Terraform == "" {
		return nil
	}
	return slices.Sorted(strings.FieldsSeq(m.terraform("state", "list")))
}

func (m *Managed) terraform(args ...string) string {
	out, err := m.Command(m.Terraform, append([]string{"-chdir=infra"}, args...)...).CombinedOutput()
	require.NoError(m.t, err, "%s %s: %s", m.Terraform, args[0], out)
	return string(out)
}
