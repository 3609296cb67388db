package scaffold

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/source"
	"github.com/sundown/sundown/internal/terraform"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/samples"
	"github.com/sundown/sundown/test/lab/tools"
)

var drafter = Drafter{
	Sources:      &source.Reader{IsRoot: terraform.IsRoot, UsesOpenTofu: terraform.InitialisedByOpenTofu, ReadFolder: terraform.ReadFolder, PlanRKE: terraform.PlanRKE},
	ReadSettings: terraform.SettingsReader(context.Background()),
	MachinesOf:   plan.MachinesOf,
}

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testdata, name))
	require.NoError(t, err)
	return string(text)
}

// testdata is absolute, since the tests change folder.
var testdata, _ = filepath.Abs("../source/testdata")

func useTerraform(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(tools.Need(t, tools.Terraform))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Setenv("HOME", t.TempDir())
}

// clusterIn returns what a state says of one cluster, and the addresses of that cluster's machines.
func clusterIn(t *testing.T, text, resource string) (state.Cluster, []string) {
	t.Helper()
	c, err := drafter.Sources.Read(t.Context(), facts.Origin{Path: samples.Save(t, "a.tfstate", text), Resource: resource})
	require.NoError(t, err)
	return c.InState, drafter.MachinesOf(c.Listed(), c.InState.Members, c.InState.Machines)
}

func targetsOf(t *testing.T, text, resource string) state.Targets {
	t.Helper()
	cluster, own := clusterIn(t, text, resource)
	return cluster.Targets(own)
}

// drafted drafts a spec in dir, and reads back its spec, which must work as it is.
func drafted(t *testing.T, dir, from string) spec.Spec {
	t.Helper()
	draft := draftIn(t, dir, from)
	assert.Empty(t, draft.Missing)
	s, err := spec.Parse([]byte(draft.Text), "", dir)
	require.NoError(t, err, draft.Text)
	return s
}

func draftIn(t *testing.T, dir, from string) Draft {
	t.Helper()
	t.Chdir(dir)
	draft, err := drafter.Draft(t.Context(), from, "")
	require.NoError(t, err)
	assert.NotContains(t, draft.Text, "SECRET")
	return draft
}

// gaps returns what a draft marks, having checked that its spec is refused for just that.
func gaps(t *testing.T, dir, from string) []string {
	t.Helper()
	draft := draftIn(t, dir, from)
	_, err := spec.Parse([]byte(draft.Text), "", dir)
	var mistakes spec.Errors
	require.ErrorAs(t, err, &mistakes, draft.Text)
	var keys []string
	for _, mistake := range mistakes {
		keys = append(keys, mistake.Key)
	}
	assert.Equal(t, draft.Missing, keys)
	return keys
}

func TestInitFindsRKEsKubeconfig(t *testing.T) {
	dir := filepath.Dir(samples.Save(t, "prod.yml", sample(t, "cluster.yml"), "prod.rkestate", sample(t, "cluster.rkestate")))
	config, state, kubeconfig := filepath.Join(dir, "prod.yml"), filepath.Join(dir, "prod.rkestate"), filepath.Join(dir, "kube_config_prod.yml")
	assert.Equal(t, spec.Spec{Name: "staging", NodesFrom: config, Kubernetes: &spec.Kubernetes{KubeconfigFrom: state}}, drafted(t, dir, "prod.yml"))

	require.NoError(t, os.WriteFile(kubeconfig, nil, 0o600))
	assert.Equal(t, spec.Spec{Name: "staging", NodesFrom: state, Kubernetes: &spec.Kubernetes{Kubeconfig: kubeconfig}}, drafted(t, dir, "prod.rkestate"))
}

func TestInitFromAKubeconfigPinsItsContext(t *testing.T) {
	text := sample(t, "kubeconfig.yaml")
	path := samples.Save(t, "config", text,
		"proxied", strings.Replace(text, "https://192.0.2.11:6443", "https://rancher.example.com/k8s/clusters/c-abcde\n    certificate-authority-data: UEVN", 1),
		"several", strings.NewReplacer("current-context: admin@staging\n", "", "contexts:\n", "contexts:\n- {name: other, context: {cluster: other}}\n").Replace(text))
	dir := filepath.Dir(path)
	assert.Equal(t, spec.Spec{Name: "staging", Kubernetes: &spec.Kubernetes{Kubeconfig: path, Context: "admin@staging"}}, drafted(t, dir, "config"))
	assert.Equal(t, []string{"rancher.caFile"}, gaps(t, dir, "proxied"))
	assert.Equal(t, []string{"name", "kubernetes.context"}, gaps(t, dir, "several"))
}

func TestANameNeverStandsForAnotherClustersContext(t *testing.T) {
	path := samples.Save(t, "config", strings.Replace(sample(t, "kubeconfig.yaml"), "contexts:\n", "contexts:\n- {name: admin@prod, context: {cluster: prod}}\n", 1))
	draft, err := drafter.Draft(t.Context(), path, "prod")
	require.NoError(t, err)
	assert.Contains(t, draft.Text, "context: admin@prod ")

	draft, err = drafter.Draft(t.Context(), path, "production")
	require.NoError(t, err)
	assert.Equal(t, []string{"kubernetes.context"}, draft.Missing)
}

func TestInitFromRanchersAddressKeepsOnlyTheServerAndTheCluster(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{"/dashboard/c/c-m-abcd1234/explorer#SECRET", "/v3/clusters/c-m-abcd1234?token=SECRET", "/p/c-m-abcd1234:p-xyz/workloads"} {
		assert.Equal(t, &spec.Rancher{URL: "https://rancher.example.com:8443", Cluster: "c-m-abcd1234"},
			drafted(t, dir, "https://user:SECRET@rancher.example.com:8443"+path).Rancher)
	}
	assert.Equal(t, []string{"name"}, gaps(t, dir, "https://rancher.example.com/dashboard/c/local/explorer"))
}

func TestInitTargetsOneClusterAndKeepsTheOther(t *testing.T) {
	dir := filepath.Dir(samples.Save(t, "terraform.tfstate", sample(t, "two.tfstate")))
	targets := targetsOf(t, sample(t, "two.tfstate"), "rancher2_cluster_v2.apps")
	var w writer
	w.targets(clusterIn(t, sample(t, "two.tfstate"), "rancher2_cluster_v2.apps"))
	assert.Contains(t, w.Text, "they stay unless you add them: module.server.hcloud_server.vm\n")
	assert.Equal(t, []string{"module.pool", "rancher2_cluster_v2.apps"}, targets.Own)
	assert.Equal(t, []string{"aws_eip.second"}, targets.Along)
	assert.Empty(t, targets.Keep)

	targets = targetsOf(t, sample(t, "two.tfstate"), "module.server.rke_cluster.this")
	assert.Equal(t, []string{"module.server"}, targets.Own)
	assert.Equal(t, []string{"aws_eip.second", "module.pool", "rancher2_cluster_v2.apps"}, targets.Keep)
	assert.Empty(t, targets.Along)

	assert.Equal(t, spec.Spec{Name: "apps", Rancher: &spec.Rancher{URL: "https://rancher.example.com", Cluster: "c-m-abcd1234"}},
		drafted(t, dir, "terraform.tfstate#rancher2_cluster_v2.apps"))
}

func TestInitTargetsNothingOfAnotherCluster(t *testing.T) {
	const (
		rke    = `rke_cluster.a {"nodes": [{"address": "10.0.0.1", "hostname_override": "worker"}]}`
		a, b   = `rancher2_cluster.a {"id": "c-a"}`, `rancher2_cluster.b rancher2_cluster.a {"id": "c-b"}`
		ofBoth = " rancher2_cluster.a rancher2_cluster.b "
	)
	inModules := func(key string) string {
		return fmt.Sprintf(`{"module": "module.c[%[1]s]", "mode": "managed", "type": "rancher2_cluster", "name": "a", "instances": [{"attributes": {"id": "c-%[1]s"}}]},
			{"module": "module.c[%[1]s].module.vm", "mode": "managed", "type": "hcloud_server", "name": "vm",
			 "instances": [{"dependencies": ["module.c.rancher2_cluster.a"], "attributes": {"id": "%[1]s", "ipv4_address": "192.0.2.%[1]s"}}]}`, key)
	}
	for name, c := range map[string]struct {
		state, resource string
		want            []string
	}{
		"the same name": {samples.State(rke, `hcloud_server.own {"id": "1", "name": "worker", "ipv4_address": "10.0.0.1"}`,
			`hcloud_server.other {"id": "2", "name": "worker", "ipv4_address": "10.0.0.2"}`), "", []string{"hcloud_server.own", "rke_cluster.a"}},
		"the same address in another network": {samples.State(rke, `hcloud_server.one {"id": "1", "ipv4_address": "10.0.0.1"}`,
			`hcloud_server.two {"id": "2", "ipv4_address": "10.0.0.1"}`), "", []string{"rke_cluster.a"}},
		"a cluster that was made after it": {samples.State(a, b, `hcloud_server.a rancher2_cluster.a {"id": "1", "ipv4_address": "192.0.2.1"}`,
			`hcloud_server.b`+ofBoth+`{"id": "2", "ipv4_address": "192.0.2.2"}`), "rancher2_cluster.a", []string{"hcloud_server.a", "rancher2_cluster.a"}},
		"a release that mentions both": {samples.State(a, `rancher2_cluster.b {"id": "c-b"}`, `helm_release.mesh`+ofBoth+`{"id": "mesh"}`),
			"rancher2_cluster.a", []string{"rancher2_cluster.a"}},
		"another instance of its module": {strings.Replace(samples.State(), "[]", "["+inModules("1")+","+inModules("2")+"]", 1),
			"module.c[1].rancher2_cluster.a", []string{"module.c[1]"}},
	} {
		targets := targetsOf(t, c.state, c.resource)
		assert.Equal(t, c.want, append(targets.Own, targets.Along...), name)
	}

	path := samples.Save(t, "a.tfstate", samples.State(a, b, `hcloud_server.b`+ofBoth+`{"id": "2", "ipv4_address": "192.0.2.2"}`))
	found, err := drafter.Sources.Nodes(t.Context(), facts.Origin{Path: path, Resource: "rancher2_cluster.b"})
	require.NoError(t, err)
	assert.Len(t, found.Nodes, 1, "the cluster that it was built on does not count as another cluster")
	found, _ = drafter.Sources.Nodes(t.Context(), facts.Origin{Path: path, Resource: "rancher2_cluster.a"})
	assert.Equal(t, facts.Source{Notes: []string{"dependent on another cluster too, and so not treated as nodes: hcloud_server.b"}}, found)
}

func TestInitMarksWhatATerraformFolderLacks(t *testing.T) {
	useTerraform(t)
	dir := filepath.Dir(samples.Save(t, "main.tf", `variable "size" {}`, "prod.tfvars", "size = 1", ".terraform/environment", "prod",
		"terraform.tfstate.d/prod/terraform.tfstate", strings.Replace(samples.State(`terraform_data.vm {"id": "1", "input": {"address": "192.0.2.1"}}`),
			`"instances"`, `"provider": "provider[\"terraform.io/builtin/terraform\"]", "instances"`, 1)))
	assert.Equal(t, []string{"kubernetes.kubeconfig", "terraform.varFiles", "terraform.targets"}, gaps(t, dir, "."))

	require.NoError(t, os.WriteFile("kubeconfig", nil, 0o600))
	t.Setenv("TF_VAR_size", "1")
	assert.Equal(t, []string{"terraform.targets"}, gaps(t, dir, "."))
	s, err := spec.Parse([]byte(strings.Replace(draftIn(t, dir, ".").Text, "# - ", "- ", 1)), "", dir)
	require.NoError(t, err)
	assert.Equal(t, spec.Spec{Name: "prod", Kubernetes: &spec.Kubernetes{Kubeconfig: filepath.Join(dir, "kubeconfig")},
		Terraform: &spec.Terraform{Dir: dir, Workspace: "prod", Targets: []string{"terraform_data.vm"}}}, s)
}

func TestInitTakesNoMachineForANodeWithoutAClusterResource(t *testing.T) {
	useTerraform(t)
	var machines []string
	for i, name := range []string{"bastion", "postgres", "worker"} {
		machines = append(machines, fmt.Sprintf(`terraform_data.%s {"id": "%d", "input": {"address": "192.0.2.1%[2]d"}}`, name, i))
	}
	state := strings.ReplaceAll(samples.State(machines...), `"instances"`, `"provider": "provider[\"terraform.io/builtin/terraform\"]", "instances"`)
	dir := filepath.Dir(samples.Save(t, "main.tf", "", "kubeconfig", "", "terraform.tfstate", state))
	assert.Equal(t, []string{"terraform.targets"}, gaps(t, dir, "."))

	chosen, err := spec.Parse([]byte(strings.Replace(draftIn(t, dir, ".").Text, "# - terraform_data.worker", "- terraform_data.worker", 1)), "", dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"terraform_data.worker"}, chosen.Terraform.Targets)
	assert.Empty(t, chosen.NodesFrom)
	assert.Empty(t, drafted(t, dir, "terraform.tfstate").NodesFrom)
}

func TestInitKeepsADependentThatMayHoldData(t *testing.T) {
	const onNode = " rancher2_cluster.a hcloud_server.vm "
	targets := targetsOf(t, samples.State(`rancher2_cluster.a {"id": "c-a"}`, `hcloud_server.vm rancher2_cluster.a {"id": "1", "ipv4_address": "192.0.2.1"}`,
		`hcloud_rdns.vm`+onNode+`{"id": "2"}`, `hcloud_volume.orders`+onNode+`{"id": "3"}`, `helm_release.app rancher2_cluster.a {"id": "4"}`), "")
	assert.Equal(t, []string{"hcloud_rdns.vm", "helm_release.app"}, targets.Along)
	assert.Equal(t, []string{"hcloud_volume.orders"}, targets.Keep)
}

func TestAnyTextStaysOneValueInADraft(t *testing.T) {
	for _, text := range []string{"true", "null", "007", "1e3", ".inf", "a#b", "a #b", "a: b", "it's", `a["b"]`, `a["it's\n"]`, "*a", "é"} {
		var p writer
		p.name("a")
		p.section("kubernetes", "a\nprotect: true")
		p.set("kubernetes.kubeconfig", "/k", text)
		p.set("kubernetes.context", text, "")
		s, err := spec.Parse([]byte(p.Text), "", "/")
		require.NoError(t, err, p.Text)
		assert.Equal(t, &spec.Kubernetes{Kubeconfig: "/k", Context: text}, s.Kubernetes)
		assert.False(t, s.Protect)
	}
}
