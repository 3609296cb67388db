package terraform

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/fakerancher"
	"github.com/sundown/sundown/test/lab/tools"
)

const rancherAndVMs = `
terraform {
  required_providers {
    rancher2 = { source = "example.com/lab/rancher2" }
  }
}
provider "rancher2" {
  api_url   = %q
  token_key = %q
  ca_certs  = file("../ca.pem")
  timeout   = "1s"
}
resource "rancher2_cluster" "staging" {
  name = "staging"
  lifecycle { ignore_changes = all }
}
resource "terraform_data" "vm" {
  count = 2
  input = { address = "192.0.2.1${count.index}", join = rancher2_cluster.staging.cluster_registration_token[0].node_command }
  LOGGED
}
resource "terraform_data" "bystander" {
  LOGGED
}
`

// withRancher has the real provider manage a cluster on the stand-in server.
func withRancher(t *testing.T) (*folder, *fakerancher.Server, *fakerancher.Cluster) {
	server, err := fakerancher.Start("127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "{}") }))
	t.Cleanup(api.Close)
	cluster := server.AddCluster(fakerancher.Spec{Name: "staging", API: &rest.Config{Host: api.URL}})

	f := written(t, tools.Terraform, fmt.Sprintf(rancherAndVMs, server.URL, server.Token))
	f.write("../ca.pem", string(server.CA))
	plugin := f.path("../plugins/example.com/lab/rancher2/1.0.0/" + runtime.GOOS + "_" + runtime.GOARCH)
	require.NoError(t, os.MkdirAll(filepath.Dir(plugin), 0o700))
	require.NoError(t, os.Symlink(filepath.Dir(tools.Need(t, tools.RancherProvider)), plugin))
	f.run("init", "-plugin-dir="+f.path("../plugins"))
	f.run("import", "rancher2_cluster.staging", cluster.ID)
	f.run("apply", "-auto-approve")
	return f, server, cluster
}

// destroyAfterDelete is destroy in a run that has deleted the cluster in Rancher.
func (f *folder) destroyAfterDelete(found facts.Terraform) facts.TerraformResult {
	f.Helper()
	job := jobFor(found)
	job.ClusterDeleted = true
	result, err := Destroy(f.Context(), f.cfg, job, noCheckpoint, cli.NoProgress)
	require.NoError(f, err)
	return result
}

func TestAClusterThatRancherHasDeletedLeavesTheState(t *testing.T) {
	t.Parallel()
	for name, keep := range map[string][]string{"with its machines": nil, "alone": data("vm")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, _, cluster := withRancher(t)
			targets, destroyed := append(data("vm"), "rancher2_cluster.staging"), vms[:2]
			if f.cfg.Keep = keep; keep != nil {
				targets, destroyed = targets[1:], nil
			}
			before, found := f.ids(), f.inspect(targets...)
			assert.Equal(t, []facts.ClusterResource{{Address: "rancher2_cluster.staging", RancherID: cluster.ID}}, found.Clusters)
			assert.Contains(t, strings.Join(found.Notes, "\n"), "drop them from the state: rancher2_cluster.staging")
			assert.NotContains(t, fmt.Sprint(found), cluster.RegistrationToken)
			cluster.Remove()

			state := f.read("terraform.tfstate")
			assert.Equal(t, []string{"rancher2_cluster.staging"}, changed(f.destroy(found).NotFound))
			assert.Equal(t, state, f.read("terraform.tfstate"))
			assert.Equal(t, len(destroyed), f.destroyAfterDelete(found).Destroyed)

			delete(before, "rancher2_cluster.staging")
			f.lost(before, destroyed...)
			assert.Zero(t, cluster.Deletes())
		})
	}
}

func TestARefreshThatFailsOrFindsAnotherResourceStopsTheRun(t *testing.T) {
	t.Parallel()
	f, server, cluster := withRancher(t)
	before, found := f.ids(), f.inspect()

	server.SetFaults(fakerancher.Faults{Forbidden: true})
	p := f.refusal(spec.CodeTerraformPlan)
	assert.Contains(t, p.Message, "403")
	assert.NotContains(t, p.Message, server.Token)
	server.SetFaults(fakerancher.Faults{})

	cluster.Update(func(s *fakerancher.Spec) { s.Name = "someone-elses" })
	assert.Contains(t, f.failure(found, spec.CodeIdentityChanged).Message, "rancher2_cluster.staging")
	assert.Equal(t, fakerancher.Active, cluster.State())
	f.lost(before)

	// A data source that died with the cluster does not block the rest.
	f.write("data.tf", `data "rancher2_cluster" "same" { name = "staging" }`)
	cluster.Remove()
	found.Configuration = f.destroyAfterDelete(found).Reconfigured // the edit is approved
	f.destroyAfterDelete(found)
	assert.Empty(t, f.ids())
}

func TestAnAliasThatFindsNothingIsNotTakenToSeeWhatAnotherFinds(t *testing.T) {
	t.Parallel()
	f, server, east := withRancher(t)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "{}") }))
	t.Cleanup(api.Close)
	west := server.AddCluster(fakerancher.Spec{Name: "west", API: &rest.Config{Host: api.URL}})
	f.write("west.tf", fmt.Sprintf(`
provider "rancher2" {
  alias     = "west"
  api_url   = %q
  token_key = %q
  ca_certs  = file("../ca.pem")
}
resource "rancher2_cluster" "west" {
  provider = rancher2.west
  name     = "west"
  lifecycle { ignore_changes = all }
}`, server.URL, server.Token))
	f.run("import", "rancher2_cluster.west", west.ID)
	targets := append(data("vm"), "rancher2_cluster.staging", "rancher2_cluster.west")
	before, approved := f.ids(), f.inspect(targets...)
	assert.ElementsMatch(t, []string{"rancher2", "rancher2.west", "terraform"}, approved.SeeingProviders)
	west.Remove()

	found, stopped := f.inspect(targets...), f.destroy(approved)
	forApply, _, err := InspectApply(t.Context(), f.cfg)

	require.NoError(t, err)
	for _, seeing := range [][]string{found.SeeingProviders, stopped.Seeing, forApply.SeeingProviders} {
		assert.ElementsMatch(t, []string{"rancher2", "terraform"}, seeing)
	}
	require.Equal(t, []string{"rancher2_cluster.west"}, changed(stopped.NotFound))
	assert.Equal(t, "rancher2.west", stopped.NotFound[0].Provider)
	assert.Equal(t, "rancher2.west", found.Changes[1].Provider)
	assert.Equal(t, map[string]string{"rancher2_cluster.west": "rancher2.west"}, forApply.NotFoundProviders)
	assert.Equal(t, fakerancher.Active, east.State())
	f.lost(before)
}
