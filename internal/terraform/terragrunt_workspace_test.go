package terraform

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/tools"
)

func TestAUnitsMistypedWorkspaceIsNotCreated(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := inUnit(t, tool, "", threeInputs)
		f.replace("../root.hcl", `{ path = "${get_parent`, `{ workspace_dir = "${get_parent_terragrunt_dir()}/spaces", path = "${get_parent`)

		f.cfg.Workspace = "stagign"
		found := f.inspect()
		assert.NoDirExists(t, f.path("../spaces/stagign"))
		require.Len(t, found.Missing, 1)
		assert.Equal(t, facts.MissingWorkspace, found.Missing[0].Kind)

		f.write("../spaces/staging/terraform.tfstate", `{"version": 4, "serial": 2, "lineage": "staging"}`)
		f.cfg.Workspace = "staging"
		assert.Equal(t, "staging", f.inspect().Lineage)
	})
}

const (
	needsNetwork = `
dependency "network" {
  config_path = "../network"
  # mocks
}
inputs = { n = dependency.network.outputs.n, log = get_terragrunt_dir() }`
	mocksForDestroy = "mock_outputs = { n = 1 }\nmock_outputs_allowed_terraform_commands = [\"destroy\"]"
)

func (f *folder) writeNetwork() {
	f.write("../network/terragrunt.hcl", includeRoot)
	f.write("../network/main.tf", `output "n" { value = 2 }`)
}

func TestADependencysMissingWorkspaceIsNotCreated(t *testing.T) {
	t.Parallel()
	f := inUnit(t, tools.Terraform, "", needsNetwork)
	f.replace("../root.hcl", `{ path = "${get_parent`, `{ workspace_dir = "${get_parent_terragrunt_dir()}/spaces/${path_relative_to_include()}", path = "${get_parent`)
	f.writeNetwork()
	f.write("../spaces/infra/staging/terraform.tfstate", `{"version": 4, "serial": 2, "lineage": "staging"}`)
	f.write("../spaces/network/stage/terraform.tfstate", "")
	f.cfg.Workspace = "staging"

	problem := f.refusal(spec.CodeTerraformConfig)
	assert.Regexp(t, `network.* has no workspace "staging", only default, stage`, problem.Message)
	f.replace("terragrunt.hcl", "# mocks", mocksForDestroy)
	assert.Equal(t, "staging", f.inspect().Lineage)

	assert.NoDirExists(t, f.path("../spaces/network/staging"))
}

// The kubernetes backend, like gcs and azurerm, writes an empty state for any workspace that is opened, even the default one.
func TestADryRunOfAUnitWritesNothingToItsBackend(t *testing.T) {
	t.Parallel()
	if !lab.InLab(t) {
		return
	}
	l := lab.New(t)
	k := l.Kubernetes([]*lab.Host{l.Host()}, lab.KubernetesOptions{})
	for name, tool := range map[string]tools.Tool{"terraform": tools.Terraform, "tofu": tools.OpenTofu} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := k.Client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
			require.NoError(t, err)
			states := func() []string {
				secrets, err := k.Client.CoreV1().Secrets(name).List(t.Context(), metav1.ListOptions{})
				require.NoError(t, err)
				return lists.Map(secrets.Items, func(s corev1.Secret) string { return s.Name })
			}
			f := inUnit(t, tool, "", strings.Replace(needsNetwork, "# mocks", mocksForDestroy, 1))
			f.writeNetwork()
			// With no generate, the backend's settings are only in init's options.
			f.write("../root.hcl", fmt.Sprintf(`
terraform_binary = %q
remote_state {
  backend = "kubernetes"
  config  = { config_path = %q, namespace = %q, secret_suffix = path_relative_to_include() }
}`, tools.Need(t, tool), k.Kubeconfig, name))
			f.write("../module/backend.tf.json", `{"terraform": [{"backend": {"kubernetes": {}}}], "module": {"child": {"source": "./child"}}}`)
			f.write("../module/child/main.tf", "")
			f.write("../network/backend.tf", "terraform {\n backend \"kubernetes\" {}\n}")
			missing := func(workspace string) facts.Missing {
				f.cfg.Workspace = workspace
				found := f.inspect()
				require.Len(t, found.Missing, 1)
				require.Equal(t, facts.MissingWorkspace, found.Missing[0].Kind)
				return found.Missing[0]
			}

			assert.Regexp(t, `^the kubernetes backend of .* has no workspace "staging", only default$`, missing("staging").Message)
			require.Empty(t, states())

			f.run("apply", "-auto-approve", "--working-dir", "../network")
			f.run("apply", "-auto-approve")
			applied := states()
			require.ElementsMatch(t, []string{"tfstate-staging-infra", "tfstate-staging-network"}, applied)
			assert.Contains(t, missing("stagign").Fix, "the nearest is staging")
			assert.Equal(t, applied, states())

			require.NoError(t, os.RemoveAll(f.path(".terragrunt-cache")))
			require.NoError(t, os.RemoveAll(f.path("../network/.terragrunt-cache")))
			f.cfg.Workspace = "staging"
			assert.Subset(t, changed(f.inspect().Changes), vms[:2])
			assert.Equal(t, applied, states())
		})
	}
}
