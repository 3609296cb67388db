package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// inInfra returns a shell in the Terraform folder, whose home is still the world's.
func (w *world) inInfra() *operator.Shell {
	sh := operator.NewShell(w.T, w.Machines.Dir, append(w.Env, "HOME="+w.Dir)...)
	w.T.Cleanup(func() { sh.AssertNoSecrets(w.Secrets()) })
	return sh
}

const rancherCluster = `
terraform {
  required_providers {
    rancher2 = { source = "example.com/lab/rancher2" }
  }
}
provider "rancher2" {
  api_url   = var.rancher
  token_key = %q
  ca_certs  = file("${path.module}/rancher-ca.pem")
}
variable "rancher" { default = %q }
resource "rancher2_cluster" "staging" {
  name = "staging"
  lifecycle { ignore_changes = all }
}
resource "terraform_data" "dns" {
  input = rancher2_cluster.staging.id
}
`

func TestASpecMadeFromATerraformFolderTakesTheClusterDown(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{})
	sh := w.inInfra()
	plugin := filepath.Join(w.Dir, "plugins/example.com/lab/rancher2/1.0.0", runtime.GOOS+"_"+runtime.GOARCH)
	require.NoError(t, os.MkdirAll(filepath.Dir(plugin), 0o700))
	require.NoError(t, os.Symlink(filepath.Dir(tools.Need(t, tools.RancherProvider)), plugin))
	sh.Write("rancher-ca.pem", contents(t, w.Rancher.CAFile))
	sh.Write("rancher.tf", fmt.Sprintf(rancherCluster, w.Rancher.Token, w.Rancher.URL))
	sh.Write("main.tf", strings.Replace(contents(t, filepath.Join(sh.Home, "main.tf")), "= terraform_data.cluster.id",
		"= terraform_data.cluster.id\n  depends_on = [rancher2_cluster.staging]", 1))
	w.Machines.Run("init", "-plugin-dir="+filepath.Join(w.Dir, "plugins"))
	w.Machines.Run("import", "rancher2_cluster.staging", w.Rancher.Cluster.ID)
	w.Machines.Run("apply", "-auto-approve")

	draft := sh.Run("init", "--from", ".").Exits(0)
	assert.Empty(t, draft.Stderr)
	assert.Regexp(t, `(?s)- module.nodes\n +- rancher2_cluster.staging\n +# Terraform destroys these too.*\n +- terraform_data.dns\n`, draft.Stdout)
	assert.Zero(t, w.Hosts[0].Logins()+w.Hosts[1].Logins())

	sh.Write("sundown.yaml", draft.Stdout+fmt.Sprintf("ssh: {user: rke, keyFile: %s, knownHosts: %s}\n", w.KeyFile, w.KnownHosts))
	report := sh.Run("destroy", "--yes", "--json").Exits(0).Report()
	w.assertGone()
	require.Len(t, report.Nodes, 2)
	for i, n := range report.Nodes {
		assert.Equal(t, []string{fmt.Sprintf("module.nodes.terraform_data.vm[%d]", i)}, n.Machines)
		assert.Positive(t, n.RemovedTotal)
	}
}

func TestADraftWithAGapIsRefusedUntilItIsFilledIn(t *testing.T) {
	t.Parallel()
	sh := operator.NewShell(t, t.TempDir())
	draft := sh.Run("init", "--from", "https://rancher.example.com/dashboard/home").Exits(0)
	assert.Equal(t, "Fill in what is marked TODO: name.\n", draft.Stderr)
	sh.Write("sundown.yaml", draft.Stdout)
	assert.Contains(t, sh.Run("plan").Exits(2).Stderr, "sundown.yaml:2: name is empty")

	sh.Write("cluster.yml", "nodes:\n- address: ${first}\n- address: ${second}\n")
	refused := sh.Run("init", "--from", "cluster.yml").Exits(2)
	assert.Empty(t, refused.Stdout)
	assert.Regexp(t, `(?s)cluster.yml:2: address is a template.*cluster.yml:3: `, refused.Stderr)
}
