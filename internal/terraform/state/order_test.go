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
		"what is wired to the nodes waits, and the rest of their cloud does not": {
			state: `aws_vpc.v {"id":"vpc-0000001"}|aws_subnet.a aws_vpc.v {"id":"subnet-a","vpc_id":"vpc-0000001"}|` +
				`aws_subnet.b aws_vpc.v {"id":"subnet-b","vpc_id":"vpc-0000001"}|aws_instance.n aws_subnet.a aws_vpc.v {"subnet_id":"subnet-a"}|` +
				`helm_release.r aws_instance.n {}|aws_lb.api aws_subnet.b aws_vpc.v helm_release.r {"arn":"arn:lb/api","subnets":["subnet-b"]}|` +
				`aws_lb_listener.api aws_lb.api helm_release.r {"load_balancer_arn":"arn:lb/api","port":443}|` +
				`aws_vpc_endpoint_service.shop aws_vpc.v helm_release.r {"network_load_balancer_arns":["arn:lb/shop"],"tags":{"vpc":"vpc-0000001"}}`,
			want: "aws_vpc_endpoint_service.shop helm_release.r",
		},
		"so does what forwards to the API server's port, with its other parts": {
			state: `helm_release.r {}|hcloud_load_balancer.api helm_release.r {"id":"7"}|hcloud_load_balancer.web helm_release.r {"id":"8"}|` +
				`hcloud_load_balancer_service.api hcloud_load_balancer.api helm_release.r {"load_balancer_id":7,"destination_port":6443}|` +
				`hcloud_load_balancer_target.api hcloud_load_balancer.api helm_release.r {"load_balancer_id":7,"label_selector":"server"}`,
			want: "hcloud_load_balancer.web helm_release.r",
		},
		"or to a node, at any provider": {
			state: `hcloud_server.n {"ipv4_address":"192.0.2.1"}|helm_release.r hcloud_server.n {}|acme_pool.api helm_release.r {"members":["192.0.2.1:443"]}|` +
				`secrets_auth.cluster helm_release.r {"host":"https://192.0.2.1:6443"}`,
			want: "helm_release.r secrets_auth.cluster",
		},
		"and what a record or a kubeconfig leads to": {
			state: `helm_release.r {}|acme_vip.a helm_release.r {"ip":"192.0.2.9"}|other_balancer.b helm_release.r {"dns_name":"b.example.com"}|` +
				`cloudflare_record.api acme_vip.a helm_release.r {"content":"192.0.2.9"}|` +
				`local_file.kubeconfig other_balancer.b helm_release.r {"content":"server: https://b.example.com:443"}`,
			want: "helm_release.r",
		},
		"and the cluster's add-ons and access entries": {
			state: `helm_release.r {}|aws_eks_addon.csi helm_release.r {}|aws_eks_access_entry.admin helm_release.r {}`, want: "helm_release.r",
		},
		"a service of any provider is emptied although a database depends on it": {
			state: `helm_release.r {}|minio_s3_bucket.b helm_release.r {}|minio_iam_policy.p minio_s3_bucket.b helm_release.r {}|aws_db_instance.d helm_release.r {}|` +
				`cloudflare_zone.z {}|cloudflare_r2_bucket.b helm_release.r {}`,
			want: "helm_release.r minio_iam_policy.p minio_s3_bucket.b",
		},
		"or a node": {
			state: `helm_release.r {}|secrets_token.t helm_release.r {}|tls_private_key.k helm_release.r {}|hcloud_server.w secrets_token.t tls_private_key.k helm_release.r {}|` +
				`hcloud_volume.v helm_release.r {}|inventory_entry.w hcloud_server.w helm_release.r {}`,
			want: "helm_release.r secrets_token.t",
		},
		"and although its release waits for the nodes, since its pods are drained": {
			state: `aws_eks_cluster.c {}|helm_release.r aws_eks_cluster.c {}|aws_eks_node_group.n helm_release.r {}|minio_s3_bucket.b helm_release.r {}|vault_mount.kv helm_release.r {}`,
			want:  "minio_s3_bucket.b vault_mount.kv",
		},
		"whatever else its nodes depend on": {
			state: `aws_eks_cluster.c {}|helm_release.cni aws_eks_cluster.c {}|aws_eks_node_group.n helm_release.cni {}|helm_release.r aws_eks_node_group.n helm_release.cni {}|` +
				`aws_db_instance.d helm_release.r {}|minio_s3_bucket.b helm_release.r aws_eks_node_group.n helm_release.cni {}`,
			want: "helm_release.r minio_s3_bucket.b",
		},
		"but a secret is no service": {
			state: `kubernetes_secret.s {}|acme_tunnel.t kubernetes_secret.s {}|hcloud_server.w acme_tunnel.t kubernetes_secret.s {}`, want: "kubernetes_secret.s",
		},
		"and a service in another cluster can wait": {
			state: `helm_release.rancher {}|rancher2_cluster_v2.c helm_release.rancher {}|rancher2_token.t helm_release.rancher {}|vault_mount.kv helm_release.rancher {}`,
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
