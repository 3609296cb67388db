package terraform

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/terraform/config"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

func TestVariablesInTheShellsOptionsMeanWhatTheyDoToTerraform(t *testing.T) {
	f := written(t, tools.Terraform, `
variable "n" { default = 1 }
variable "zone" {}
variable "label" {}
resource "terraform_data" "port" {
  count = var.n
  input = "${var.zone} ${var.label}"
  LOGGED
}
resource "terraform_data" "pool" {
  input = terraform_data.port[*].id
  LOGGED
}`)
	f.write("prod.tfvars", "n = 3\nzone = \"from the file\"")
	const options = `-var n=2 -var-file prod.tfvars --var='zone=overridden'`
	t.Setenv("TF_CLI_ARGS", `-no-color -parallelism=1 -lock-timeout=5s -var zone=last -var "label=it's \"a\" $(b); c"`)
	t.Setenv("TF_CLI_ARGS_apply", options)
	f.run("apply", "-auto-approve")
	t.Setenv("TF_CLI_ARGS_plan", options)
	t.Setenv("TF_CLI_ARGS_destroy", "-var n=0")
	t.Setenv("TF_LOG", "info")
	t.Setenv("TF_LOG_PATH", f.path("../log"))

	inspected, _, err := InspectApply(t.Context(), f.cfg)
	require.NoError(t, err)
	assert.Empty(t, inspected.Changes)
	assert.Regexp(t, `"plan".*"-lock-timeout=5s".*"-parallelism=1"`, f.read("../log"))
	assert.Contains(t, f.refusal(spec.CodeTerraformConfig).Message, "TF_CLI_ARGS_destroy and TF_CLI_ARGS_apply")

	// Keeping the pool takes a refresh, which needs the variables too.
	t.Setenv("TF_CLI_ARGS_destroy", "-auto-approve")
	inspected = f.inspect("terraform_data.port[2]")
	f.destroy(inspected)
	t.Setenv("TF_CLI_ARGS", "")
	assert.ElementsMatch(t, data("port[0]", "port[1]", "pool"), strings.Fields(f.run("state", "list")))
}

func TestAnOptionThatCannotBeHonouredIsRefusedByName(t *testing.T) {
	f := applied(t, tools.Terraform, clusterAndVMs)
	before, found := f.ids(), f.inspect()
	for option, named := range map[string]string{
		"-target terraform_data.vm": "-target", "-refresh=false": "-refresh=false", "--state=other.tfstate": "-state",
		"-lock=0": "-lock=false", "-replace=terraform_data.vm": "-replace", "-unheard-of": "-unheard-of",
		"-var hunter2": "-var", "-parallelism=none": "-parallelism", "-var a=b hunter2": "not an option", "-var 'a=hunter2": "split",
	} {
		for _, name := range []string{"TF_CLI_ARGS", "TF_CLI_ARGS_plan", "TF_CLI_ARGS_apply", "TF_CLI_ARGS_destroy"} {
			t.Setenv(name, option)
			_, err := ReadFolder(t.Context(), f.cfg, "")
			for _, p := range []spec.Problem{f.refusal(spec.CodeTerraformConfig), f.failure(found, spec.CodeTerraformConfig), problemIn(t, err, spec.CodeTerraformConfig)} {
				assert.Contains(t, p.Message, name)
				assert.Contains(t, p.Message, named)
				assert.NotContains(t, p.Message, "hunter2")
			}
			t.Setenv(name, "")
		}
	}
	f.lost(before)
}

func TestOpenTofusFolderIsNeverGivenToTerraform(t *testing.T) {
	terraform, tofu, bin := tools.Need(t, tools.Terraform), tools.Need(t, tools.OpenTofu), t.TempDir()
	require.NoError(t, os.Symlink(terraform, filepath.Join(bin, "terraform")))
	require.NoError(t, os.Symlink(tofu, filepath.Join(bin, "tofu")))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	const database = `resource "terraform_data" "database" {}`
	for file, text := range map[string]string{
		"db.tofu": database, "child/db.tofu": database, config.LockFile: `# This file is maintained automatically by "tofu init".` + "\n",
	} {
		f := written(t, tools.OpenTofu, `module "child" { source = "./child" }`)
		f.write("child/main.tf", `resource "terraform_data" "bystander" {}`)
		f.run("get")
		f.write(file, text)
		f.run("apply", "-auto-approve")

		f.cfg.Binary = ""
		found, _, err := InspectApply(t.Context(), f.cfg)
		require.NoError(t, err, file)
		assert.Empty(t, found.Changes, file)

		f.cfg.Binary = terraform
		_, _, err = InspectApply(t.Context(), f.cfg)
		assert.Contains(t, problemIn(t, err, spec.CodeTerraformConfig).Message, "is not OpenTofu", file)
	}
}

const hcpState = `{"version": 4, "terraform_version": "1.5.0", "serial": 2, "lineage": "hcp", "resources": [
{"mode": "managed", "type": "terraform_data", "name": "old", "provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": [
  {"index_key": 0, "attributes": {"id": "first", "input": {"value": {"address": "192.0.2.1"}, "type": ["object", {"address": "string"}]}}},
  {"index_key": 1, "attributes": {"id": "second", "input": {"value": {"address": "192.0.2.2"}, "type": ["object", {"address": "string"}]}}}]},
{"mode": "managed", "type": "terraform_data", "name": "pool", "provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": [
  {"attributes": {"id": "pool"}, "dependencies": ["terraform_data.old"]}]}]}`

// hcp stands in for HCP Terraform with one workspace, which has a state of two machines. It fails the test on any request for a run.
func hcp(t *testing.T, mode *atomic.Value) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/vnd.api+json")
		w.Header().Set("TFP-API-Version", "2.6")
		switch path := strings.TrimPrefix(r.URL.Path, "/api/v2/"); path {
		case "ping":
			w.WriteHeader(http.StatusNoContent)
		case "organizations/acme/entitlement-set":
			fmt.Fprint(w, `{"data":{"id":"org-1","type":"entitlement-sets","attributes":{"operations":true,"state-storage":true}}}`)
		case "organizations/acme/workspaces/staging", "workspaces/ws-1/actions/lock", "workspaces/ws-1/actions/unlock":
			fmt.Fprintf(w, `{"data":{"id":"ws-1","type":"workspaces","attributes":{"name":"staging","execution-mode":%q,"operations":%t,`+
				`"terraform-version":"latest","permissions":{"can-queue-run":true,"can-queue-apply":true}}}}`, mode.Load(), mode.Load() != "local")
		case "organizations/acme/workspaces":
			fmt.Fprint(w, `{"data":[{"id":"ws-1","type":"workspaces","attributes":{"name":"staging"}}],"meta":{"pagination":{"current-page":1,"total-pages":1}}}`)
		case "workspaces/ws-1/current-state-version":
			fmt.Fprintf(w, `{"data":{"id":"sv-1","type":"state-versions","attributes":{"serial":2,"hosted-state-download-url":"http://%s/api/v2/state"}}}`, r.Host)
		case "state":
			fmt.Fprint(w, hcpState)
		default:
			assert.Equal(t, http.MethodGet, r.Method, path)
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func TestRemoteRunsAreRefusedAndLocalExecutionWorks(t *testing.T) {
	var mode atomic.Value
	server := hcp(t, &mode)
	host := server.Listener.Addr().String()
	for _, tool := range []tools.Tool{tools.Terraform, tools.OpenTofu} {
		for _, block := range []string{"cloud", `backend "remote"`} {
			f := written(t, tool, fmt.Sprintf(`terraform {
  %s {
    hostname     = %q
    organization = "acme"
    token        = "for-the-stand-in"
    workspaces { name = "staging" }
  }
}
resource "terraform_data" "vm" {}`, block, host))
			f.write("../rc", fmt.Sprintf(`host %q { services = { "tfe.v2" = "%[2]s/api/v2/", "tfe.v2.1" = "%[2]s/api/v2/" } }`, host, server.URL))
			t.Setenv("TF_CLI_CONFIG_FILE", f.path("../rc"))
			mode.Store("local")
			f.run("init")
			inspected, _, err := InspectApply(t.Context(), f.cfg)
			require.NoError(t, err, "%s %s", tool, block)
			assert.Equal(t, data("old[0]", "old[1]", "pool", "vm"), changed(inspected.Changes))

			mode.Store("remote")
			_, _, err = InspectApply(t.Context(), f.cfg)
			assert.Contains(t, problemIn(t, err, spec.CodeTerraformConfig).Message, "has remote runs", "%s %s", tool, block)
			// Keeping the pool would plan on a local copy, without the workspace's credentials.
			_, err = InspectMachines(t.Context(), f.cfg, data("old[1]"))
			assert.Contains(t, problemIn(t, err, spec.CodeTerraformConfig).Fix, "--skip destroy", "%s %s", tool, block)
			listed, err := List(t.Context(), f.cfg)
			require.NoError(t, err)
			assert.Equal(t, data("old[0]", "old[1]"), listed.MachineAddresses())
		}
	}
}
