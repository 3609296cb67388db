package state

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestWhatGoesBeforeTheDrainKeepsTerraformsOrder(t *testing.T) {
	for name, c := range map[string]struct{ state, keep, node, want string }{
		"a service in the cluster is emptied first": {
			state: `hcloud_server.w {}|helm_release.vault hcloud_server.w {}|vault_mount.kv helm_release.vault hcloud_server.w {}|` +
				`vault_policy.p vault_mount.kv {}|hcloud_rdns.r hcloud_server.w {}`,
			want: "helm_release.vault vault_mount.kv vault_policy.p",
		},
		"a dependent that is kept stays": {
			state: `helm_release.vault {}|vault_mount.kv helm_release.vault {}`, keep: "vault_mount.kv", want: "",
		},
		"a hosted cluster keeps its network until its nodes have gone": {
			state: `aws_eks_cluster.c {}|helm_release.cni aws_eks_cluster.c {}|aws_iam_role.n helm_release.cni {}|` +
				`aws_eks_node_group.n aws_iam_role.n helm_release.cni aws_eks_cluster.c {}|helm_release.app aws_eks_node_group.n helm_release.cni {}`,
			want: "helm_release.app",
		},
		"what a cluster is made from lives in another": {
			state: `kubernetes_secret.registry {}|rancher2_cluster_v2.c kubernetes_secret.registry {}|helm_release.app rancher2_cluster_v2.c {}`,
			want:  "helm_release.app",
		},
		"an API server that will be purged cannot wait, and no node's resource goes early": {
			state: `kubernetes_secret.join {}|hcloud_server.w kubernetes_secret.join {}|hcloud_volume_attachment.a hcloud_server.w kubernetes_secret.join {}`,
			want:  "kubernetes_secret.join",
		},
		"nor does a machine of an unknown type": {
			state: `kubernetes_secret.join {}|exoscale_compute_instance.w kubernetes_secret.join {}`, want: "kubernetes_secret.join",
		},
		"nor a kubeconfig, a key, a record or its zone": {
			state: `helm_release.r {}|vault_mount.kv helm_release.r {}|local_file.kubeconfig helm_release.r vault_mount.kv {}|` +
				`local_sensitive_file.key helm_release.r {}|aws_route53_zone.z helm_release.r {}|` +
				`aws_route53_record.api aws_route53_zone.z helm_release.r {}|acme_dns_record.node helm_release.r {}`,
			want: "helm_release.r vault_mount.kv",
		},
		"a database is no node, and waits with the other data": {
			state: `helm_release.r {}|vault_mount.kv helm_release.r {}|consul_node.n helm_release.r {}|aws_db_instance.d helm_release.r {}|` +
				`postgresql_database.app aws_db_instance.d helm_release.r {}|aws_s3_bucket.b helm_release.r {}`,
			want: "consul_node.n helm_release.r vault_mount.kv",
		},
		"a database keeps no service in a hosted cluster past the drain": {
			state: `aws_eks_cluster.c {}|helm_release.r aws_eks_cluster.c {}|vault_mount.kv helm_release.r {}|aws_db_instance.d helm_release.r {}`,
			want:  "helm_release.r vault_mount.kv",
		},
		"nor what a node names": {
			state: `kubernetes_secret.join {}|acme_box.w kubernetes_secret.join {}`, node: "acme_box.w", want: "kubernetes_secret.join",
		},
	} {
		st := stateOf(t, strings.Split(c.state, "|")...)
		sc, err := ParseScope(spec.Terraform{All: true, Keep: strings.Fields(c.keep)})
		require.NoError(t, err)
		sc.NodeResources, err = address.ParseAll(strings.Fields(c.node)...)
		require.NoError(t, err)
		sel := Select(sc, st)
		assert.Equal(t, c.want, strings.Join(Addresses(sel.BeforeDrain().ToDestroy()), " "), name)

		// The step knows no node's resources, and follows the approval.
		job := facts.TerraformJob{InClusterOnly: true}
		for _, o := range sel.ToDestroy() {
			job.Approved = append(job.Approved, facts.Change{Address: o.Address, Action: facts.ActionDelete, Order: sel.OrderOf(o)})
		}
		sc.NodeResources = nil
		assert.Equal(t, c.want, strings.Join(Addresses(SelectApproved(job, sc, st).ToDestroy()), " "), name)
	}
}
