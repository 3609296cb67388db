package scaffold

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/samples"
	"github.com/sundown/sundown/test/lab/tfstate"
)

func TestInitFromK0sctlOrKubeOne(t *testing.T) {
	for name, kubeconfig := range map[string]string{"k0sctl.yaml": "kubeconfig", "kubeone.yaml": "edge-kubeconfig", "kubeone-output.json": "edge-kubeconfig"} {
		path := samples.Save(t, name, sample(t, name), kubeconfig, "")
		dir := filepath.Dir(path)
		assert.Equal(t, spec.Spec{Name: "edge", NodesFrom: path, Kubernetes: &spec.Kubernetes{Kubeconfig: filepath.Join(dir, kubeconfig)}}, drafted(t, dir, name))
	}
}

func TestInitTargetsKubeOnesHostsAndNotItsBastion(t *testing.T) {
	useTerraform(t)
	const output = `{"value": {"control_plane": {"cluster_name": "edge", "public_address": ["192.0.2.11", "203.0.113.12"]}},
		"type": ["object", {"control_plane": ["object", {"cluster_name": "string", "public_address": ["list", "string"]}]}]}`
	state := tfstate.File(t, `terraform_data.bastion {"input":{"address":"198.51.100.1"}}`,
		`terraform_data.control_plane {"input":{"address":"192.0.2.11"}}`, `terraform_data.worker {"input":{"address":"203.0.113.12"}}`)
	text := strings.NewReplacer(`{"version"`, `{"outputs": {"kubeone_hosts": `+output+`}, "version"`,
		`"mode"`, `"provider": "provider[\"terraform.io/builtin/terraform\"]", "mode"`).Replace(string(state))
	dir := filepath.Dir(samples.Save(t, "main.tf", "", "terraform.tfstate", text, "edge-kubeconfig", ""))
	s := drafted(t, dir, ".")
	assert.Equal(t, "edge", s.Name)
	assert.Equal(t, dir, s.NodesFrom)
	assert.Equal(t, []string{"terraform_data.control_plane", "terraform_data.worker"}, s.Terraform.Targets)
}
