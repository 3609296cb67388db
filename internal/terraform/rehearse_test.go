package terraform

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/moto"
	"github.com/sundown/sundown/test/lab/tfstate"
	"github.com/sundown/sundown/test/lab/tools"
)

// A file stands in for the cluster. The provider's key is in it, and so is a value that only a resource uses.
func TestWhatAProviderCanDestroyOnlyWhileTheClusterAnswersGoesFirst(t *testing.T) {
	defer func(was *regexp.Regexp) { state.InClusterName = was }(state.InClusterName)
	state.InClusterName = regexp.MustCompile(`^data\.`)
	aws, f := moto.Start(t), written(t, tools.Terraform, clusterAndVMs+`
data "terraform_remote_state" "key" {
  backend = "local"
  config  = { path = "${abspath(path.root)}/cluster.json" }
}
data "terraform_remote_state" "ingress" {
  backend = "local"
  config  = { path = "${abspath(path.root)}/cluster.json" }
}
resource "aws_eip" "shop" {}
resource "terraform_data" "dns" { input = data.terraform_remote_state.ingress.outputs.value }`)
	f.write("cluster.json", `{"version": 4, "serial": 1, "lineage": "a", "outputs": {"value": {"value": "testing", "type": "string"}}}`)
	f.write("provider.tf", regexp.MustCompile(`secret_key .*`).ReplaceAllString(aws.Provider(awsRegion), "secret_key = data.terraform_remote_state.key.outputs.value"))
	f.run("init", "-plugin-dir="+aws.PluginDir)
	f.run("apply", "-auto-approve")
	before := f.ids()
	f.cfg.Keep = data("bystander")
	found := f.inspect()
	assert.Contains(t, strings.Join(found.Notes, "\n"), "since they depend on what is in it: aws_eip.shop\n")

	early := jobFor(found)
	early.InClusterOnly = true
	result, err := Destroy(t.Context(), f.cfg, early, noCheckpoint, cli.NoProgress)
	require.NoError(t, err)
	assert.Equal(t, 1, result.Destroyed)
	assert.NotContains(t, aws.Living(awsRegion), before["aws_eip.shop"])

	require.NoError(t, os.Remove(f.path("cluster.json")))
	f.destroy(found)
	assert.Equal(t, map[string]string{"terraform_data.bystander": before["terraform_data.bystander"]}, f.ids())
}

func TestPreflightTriesTheCopyThatTheReleaseNeedsIfADriverWaits(t *testing.T) {
	defer func(was *regexp.Regexp) { state.InClusterName = was }(state.InClusterName)
	state.InClusterName = regexp.MustCompile(`^terraform_data\.`)
	f := applied(t, tools.Terraform, `
resource "terraform_data" "policy" {}
resource "terraform_data" "driver" { input = terraform_data.policy.id }`)
	before := f.ids()
	rehearse := func(apiVersion string) error {
		_, err := withFacts(t.Context(), f.cfg, cli.ToDestroy, func(tf *cli.Runner, st *state.State, _ *facts.Terraform) error {
			st.ByKey[state.Key{Address: "terraform_data.policy"}].Attributes["manifest"] = map[string]any{"apiVersion": apiVersion}
			_, _, err := rehearseTeardown(t.Context(), tf, state.Select(state.Scope{Scope: address.Scope{All: true}}, st))
			return err
		})
		return err
	}
	require.NoError(t, rehearse("kyverno.io/v1"))
	assert.Equal(t, before, f.ids())

	f.wrap(`[ "$1" = plan ] && { echo "Error: no plan today" >&2; exit 1; }`)
	assert.ErrorContains(t, rehearse("kyverno.io/v1"), "no plan today")
	assert.NoError(t, rehearse("v1"), "this one can wait along with the driver")
}

func TestARecordThatCanGoNeitherFirstNorLastIsRefused(t *testing.T) {
	st, err := state.Parse(tfstate.File(t, `cloudflare_record.api data.kubernetes_secret.token {}`))
	require.NoError(t, err)
	token, err := state.NewInstance("data.kubernetes_secret.token", "", "kubernetes_secret", nil)
	require.NoError(t, err)
	st.DataSources = []*state.Instance{token}
	sel := state.Select(state.Scope{Scope: address.Scope{All: true}}, st).WithEarlyDependentsOf(st.DataSources)

	assert.Contains(t, problemIn(t, checkAccessCanWait(sel, st.DataSources), spec.CodeTerraformTargets).Message, "cloudflare_record.api")
	assert.NoError(t, checkAccessCanWait(sel, nil))
	assert.Empty(t, sel.BeforeDrain().ToDestroy())
}
