package state

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

func TestAllThatAControllerMayNeedHasItsNamespace(t *testing.T) {
	want := map[string]string{
		`hcloud_server.n {}`: "",
		`aws_vpc.v {}`:       "",
		`kubernetes_namespace_v1.csi {"metadata":[{"name":"csi"}]}`:                "csi",
		`helm_release.crds {"namespace":"monitoring"}`:                             "csi monitoring",
		`helm_release.policy {"namespace":"policy","chart":"kyverno"}`:             "policy",
		`helm_release.vault {"namespace":"vault"}`:                                 "csi vault",
		`vault_mount.kv helm_release.vault {}`:                                     "",
		`aws_iam_role.csi helm_release.crds {}`:                                    "csi",
		`aws_iam_role_policy_attachment.csi aws_iam_role.csi helm_release.crds {}`: "csi",
		`helm_release.csi aws_iam_role.csi helm_release.crds helm_release.policy helm_release.vault vault_mount.kv {"namespace":"csi"}`: "csi shop",
		`google_service_account_iam_member.csi kubernetes_namespace_v1.csi {}`:                                                          "csi",
		`helm_release.shop helm_release.csi {"namespace":"shop"}`:                                                                       "shop",
		`aws_vpc_endpoint_service.shop helm_release.shop helm_release.csi {}`:                                                           "",
		`kubernetes_cluster_role_v1.csi {"metadata":[{"name":"csi"}]}`:                                                                  "kube-system",
		`kubernetes_csi_driver_v1.csi {}`:                                                                                               "kube-system",
		`kubernetes_cluster_role_binding.csi {"subject":[{"namespace":"csi"}]}`:                                                         "csi",
		`kubectl_manifest.binding {"yaml_body":"kind: ClusterRoleBinding\nsubjects:\n- namespace: csi"}`:                                "csi",
		`kubernetes_manifest.ceph {"manifest":{"apiVersion":"ceph.rook.io/v1","metadata":{"namespace":"rook-ceph"}}}`:                   "rook-ceph",
		`kubernetes_manifest.other {"manifest":{"apiVersion":"example.com/v1","metadata":{"namespace":"kube-system"}}}`:                 "",
	}
	var lines []string
	for line := range want {
		lines = append(lines, line)
	}
	roles := Select(Scope{Scope: address.Scope{All: true}}, stateOf(t, lines...)).Roles()
	for line, namespaces := range want {
		name := strings.Fields(line)[0]
		role := roles[Key{Address: name}]
		assert.Equal(t, namespaces, strings.Join(role.Namespaces, " "), name)
		assert.Equal(t, name == "vault_mount.kv", role.InService, name)
		assert.Equal(t, name == "helm_release.policy", role.UninstallJob, name)
	}
}

func TestEachPartOfTheReleaseDestroysWhatIsDueByThen(t *testing.T) {
	st := stateOf(t, `helm_release.app {}`, `helm_release.csi {}`, `helm_release.cni {}`, `helm_release.new {}`, `vault_mount.kv helm_release.app {}`,
		`argocd_application.controllers helm_release.app {}`, `hcloud_server.n {}`)
	sc := Scope{Scope: address.Scope{All: true}}
	assert.Equal(t, []string{"vault_mount.kv"}, Addresses(Select(sc, st).InServices().ToDestroy()))

	orders := map[string]facts.Order{"helm_release.csi": facts.OrderStorage, "helm_release.cni": facts.OrderLast, "vault_mount.kv": facts.OrderFirst}
	approved := lists.Map([]string{"helm_release.app", "helm_release.csi", "helm_release.cni", "vault_mount.kv", "hcloud_server.n"},
		func(a string) facts.Change {
			return facts.Change{Address: a, Action: facts.ActionDelete, Order: orders[a]}
		})
	for part, want := range map[facts.Order]string{
		facts.OrderFirst:   "vault_mount.kv",
		"":                 "helm_release.app helm_release.new vault_mount.kv",
		facts.OrderStorage: "helm_release.app helm_release.csi helm_release.new vault_mount.kv",
	} {
		job := facts.TerraformJob{Approved: approved, InClusterOnly: true, Part: part}
		assert.Equal(t, want, strings.Join(Addresses(SelectApproved(job, sc, st).ToDestroy()), " "), part)
	}
}

func TestWhatCannotWaitForADriverThatDependsOnItLeavesThatDriverBehind(t *testing.T) {
	ahead := func(lines ...string) Selection {
		return Select(Scope{Scope: address.Scope{All: true}}, stateOf(t, lines...)).AheadOfDependents()
	}
	const kyverno = `helm_release.policy {"chart":"kyverno"}`
	sel := ahead(kyverno, `helm_release.crds {}`, `helm_release.csi helm_release.policy helm_release.crds {}`)
	assert.Equal(t, []string{"helm_release.policy"}, Addresses(sel.ToDestroy()))
	assert.Equal(t, []string{"helm_release.csi"}, Addresses(sel.KeptDependents()))
	assert.Empty(t, ahead(kyverno, `helm_release.crds {}`, `helm_release.csi helm_release.crds {}`).ToDestroy())
}
