package terraform

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tfstate"
)

func stateOf(t testing.TB, lines ...string) *state.State {
	st, err := state.Parse(tfstate.File(t, lines...))
	require.NoError(t, err)
	return st
}

func selectionOf(t testing.TB, st *state.State, cfg spec.Terraform) state.Selection {
	sc, err := state.ParseScope(cfg)
	require.NoError(t, err)
	return state.Select(sc, st)
}

func TestIdentityFollowsTheObjectAndNotItsCircumstances(t *testing.T) {
	for _, c := range []struct {
		kind, before, after string
		same                bool
	}{
		{"proxmox_vm_qemu", `"id":"pve1/qemu/100","name":"a"`, `"id":"pve2/qemu/100","name":"a","ssh_host":"192.0.2.1"`, true},
		{"proxmox_vm_qemu", `"id":"pve1/qemu/100","name":"a"`, `"id":"pve1/qemu/100","name":"b"`, false},
		{"google_compute_instance", `"id":"p/a","instance_id":"1"`, `"id":"p/a","instance_id":"2"`, false},
		{"libvirt_domain", `"id":3,"uuid":"u"`, `"id":4,"uuid":"u"`, true},
		{"aws_instance", `"id":"i-1","tags":{"Name":"a"}`, `"id":"i-1","tags":{"Name":"b"}`, true},
		{"rancher2_cluster_sync", `"id":"c-1","synced":true,"kube_config":"k"`, `"id":"c-1","synced":false`, true},
		{"rancher2_cluster_v2", `"id":"fleet/a","cluster_v1_id":"c-1"`, `"id":"fleet/a","cluster_v1_id":"c-2"`, false},
		{"kubernetes_secret", `"id":"ns/a","metadata":[{"uid":"1"}]`, `"id":"ns/a","metadata":[{"uid":"2"}]`, false},
	} {
		both := stateOf(t, c.kind+".a {"+c.before+"}", c.kind+".a {"+c.after+"}").Instances
		assert.Equal(t, c.same, both[0].Identity() == both[1].Identity(), "%+v", c)
		assert.Equal(t, !c.same && both[0].IsMachine(), fault.Is(checkSameMachine(new(cli.Runner), both[0], both[1]), spec.CodeIdentityChanged), "%+v", c)
	}
}

func TestAllRefusesASecondClusterButNotAnImportOfTheFirst(t *testing.T) {
	rke := `rke_cluster.a {"ca_crt":"-----A-----\n"}`
	imported := func(pem string) string {
		return fmt.Sprintf(`rancher2_cluster.a {"ca_cert":%q}`, base64.StdEncoding.EncodeToString([]byte(pem)))
	}
	check := func(cfg spec.Terraform, lines ...string) error {
		return checkScope(new(cli.Runner), selectionOf(t, stateOf(t, lines...), cfg), nil)
	}
	all := spec.Terraform{All: true}
	require.NoError(t, check(all, rke, imported("-----A-----"), `rancher2_cluster_sync.a {}`))
	require.NoError(t, check(spec.Terraform{Targets: []string{"rke_cluster.a"}}, rke, imported("-----B-----")))
	assert.Contains(t, problemIn(t, check(all, rke, imported("-----B-----")), spec.CodeTerraformSecondCluster).Message, "rancher2_cluster.a, rke_cluster.a")
	assert.ErrorContains(t, check(all, `rancher2_cluster_v2.a {}`, `rancher2_cluster_v2.b {}`), "2 clusters")
}

func TestALongOverreachIsListedByResource(t *testing.T) {
	workers := lists.Filter(stateOf(t, tfstate.Cloud(20)...).Instances, func(o *state.Instance) bool { return o.Block == "hcloud_server.w" || o.Block == "hcloud_rdns.r" })
	assert.Regexp(t, `: hcloud_server.w, hcloud_rdns.r$`, checkDestroyPlan(new(cli.Runner), &destroyPlan{unselected: workers}))
}

func TestMoreChangesThanAnApprovalHoldsAreRefused(t *testing.T) {
	sel := selectionOf(t, stateOf(t, tfstate.Cloud(maxChanges/8)...), spec.Terraform{All: true})
	_, err := planDestroy(t.Context(), new(cli.Runner), sel, nil)
	assert.Contains(t, problemIn(t, err, spec.CodeTerraformTargets).Message, "5003")
}

// largePlan has the facts of a destroy plan for 1,000 machines and four more resources for each.
func largePlan(t *testing.T, module string) facts.Terraform {
	var lines []string
	for i := range maxChanges / 5 {
		lines = append(lines, fmt.Sprintf(`%s.aws_instance.worker[%d] {"id":"i-%017[2]x","tags":{"Name":"staging-worker-%[2]d"},`+
			`"private_ip":"192.0.2.100","public_ip":"203.0.113.100","private_dns":"ip-192-0-2-100.eu-west-1.compute.internal"}`, module, i))
		for _, kind := range []string{"aws_network_interface", "aws_ebs_volume", "aws_volume_attachment", "aws_route53_record"} {
			lines = append(lines, fmt.Sprintf(`%s.%s.worker[%d] {"id":"%[3]d"}`, module, kind, i))
		}
	}
	st := stateOf(t, lines...)
	return facts.Terraform{Lineage: "lineage", Changes: new(destroyPlan).changes(st.Instances), Machines: state.Machines(st.Instances, nil)}
}

func TestTheFactsOfTheLargestPlanAreSmallOrRefused(t *testing.T) {
	found, err := limitSize(largePlan(t, "module.nodes"))
	require.NoError(t, err)
	require.Len(t, found.Changes, maxChanges)
	payload, err := json.Marshal(found)
	require.NoError(t, err)
	t.Log(len(payload), "bytes")
	assert.Less(t, len(payload), 1_000_000)

	found, err = limitSize(largePlan(t, strings.Repeat("module.deeply_nested.", 10)+"module.nodes"))
	assert.Contains(t, problemIn(t, err, spec.CodeTerraformPlan).Message, "5000 changes")
	assert.Equal(t, facts.Terraform{Lineage: "lineage"}, found)
}
