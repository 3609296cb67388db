package fakerancher_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/fakerancher"
	"github.com/sundown/sundown/test/lab/tools"
)

const configuration = `
terraform {
  required_providers {
    rancher2 = { source = "rancher/rancher2" }
  }
}
provider "rancher2" {
  timeout = "20s"
}
resource "rancher2_cluster" "old" {
  name = "old"
}
resource "rancher2_cluster_v2" "new" {
  name               = "new"
  kubernetes_version = "v1.32.6+rke2r1"
}
`

func TestTheRealProviderImportsReadsAndDestroysClusters(t *testing.T) {
	server := start(t)
	v3 := server.AddCluster(fakerancher.Spec{Name: "old", API: apiServer(t)})
	v2 := server.AddCluster(fakerancher.Spec{Name: "new", Kind: fakerancher.CustomV2, API: apiServer(t)})
	bystander := server.AddCluster(fakerancher.Spec{Name: "bystander"})
	terraform := workspace(t, server)

	terraform("import", "rancher2_cluster.old", v3.ID)
	terraform("import", "rancher2_cluster_v2.new", v2.Provisioning)
	state := terraform("state", "pull")
	for _, c := range []*fakerancher.Cluster{v3, v2} {
		assert.Contains(t, state, "/k8s/clusters/"+c.ID, "the kubeconfig")
		assert.Contains(t, state, c.RegistrationToken)
		assert.Equal(t, fakerancher.Active, c.State())
	}

	assert.Contains(t, terraform("destroy", "-auto-approve"), "2 destroyed")
	for _, c := range []*fakerancher.Cluster{v3, v2} {
		assert.Equal(t, fakerancher.Gone, c.State())
		assert.Equal(t, 1, c.Deletes())
	}
	assert.Equal(t, fakerancher.Active, bystander.State())
	assert.Equal(t, fakerancher.Active, server.Local().State())
}

// workspace returns a function that runs Terraform on the configuration, with no need of a registry.
func workspace(t *testing.T, server *fakerancher.Server) func(args ...string) string {
	binary, provider, dir := tools.Need(t, tools.Terraform), tools.Need(t, tools.RancherProvider), t.TempDir()
	settings := fmt.Sprintf("provider_installation {\n dev_overrides {\n \"rancher/rancher2\" = %q\n }\n}\n", filepath.Dir(provider))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "terraformrc"), []byte(settings), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(configuration), 0o600))
	return func(args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), binary, args...)
		cmd.Dir = dir
		cmd.Env = []string{
			"HOME=" + dir, "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE=" + filepath.Join(dir, "terraformrc"),
			"RANCHER_URL=" + server.URL, "RANCHER_TOKEN_KEY=" + server.Token, "RANCHER_CA_CERTS=" + string(server.CA),
		}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "terraform %v:\n%s", args, out)
		return string(out)
	}
}
