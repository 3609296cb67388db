package scaffold

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/samples"
	"github.com/sundown/sundown/test/lab/tfstate"
)

var caPEM = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte("the cluster's")})

// The attributes are those of each provider's documentation. CA stands for the certificate in base64, as all four have it.
var platformStates = map[facts.Platform]string{
	facts.EKS: `aws_vpc.main {"id":"vpc-1"}
aws_eks_cluster.this aws_vpc.main {"id":"shop","name":"shop","arn":"arn:aws:eks:eu-west-1:123456789012:cluster/shop","endpoint":"https://api.example.com","certificate_authority":[{"data":"CA"}]}
aws_eks_node_group.main aws_eks_cluster.this {"id":"shop:main","cluster_name":"shop","node_group_name":"main"}
aws_eks_addon.dns aws_eks_cluster.this {"id":"shop:coredns","cluster_name":"shop"}
aws_autoscaling_group.own aws_eks_cluster.this {"id":"own","tag":[{"key":"kubernetes.io/cluster/shop","value":"owned"}]}
aws_db_instance.orders aws_eks_cluster.this {"id":"orders"}`,
	facts.GKE: `google_container_cluster.this {"id":"projects/p/locations/europe-west1/clusters/shop","name":"shop","location":"europe-west1","project":"p","endpoint":"api.example.com","deletion_protection":true,"master_auth":[{"cluster_ca_certificate":"CA"}]}
google_container_node_pool.main google_container_cluster.this {"name":"main","cluster":"projects/p/locations/europe-west1/clusters/shop"}`,
	facts.AKS: `azurerm_kubernetes_cluster.this {"id":"/subscriptions/s/managedClusters/shop","name":"shop","fqdn":"api.example.com","kube_config_raw":"SECRET","kube_config":[{"cluster_ca_certificate":"CA"}]}
azurerm_kubernetes_cluster_node_pool.main azurerm_kubernetes_cluster.this {"name":"main","kubernetes_cluster_id":"/subscriptions/s/managedClusters/shop"}`,
	facts.Talos: `talos_machine_secrets.this {"id":"machine_secrets","machine_secrets":{"certs":{"k8s":{"cert":"CA","key":"SECRET"}}}}
hcloud_server.node[0] {"id":"1","ipv4_address":"192.0.2.1"}
hcloud_server.bastion {"id":"2","ipv4_address":"192.0.2.9"}
talos_machine_configuration_apply.node[0] talos_machine_secrets.this hcloud_server.node {"node":"192.0.2.1","on_destroy":null}
talos_machine.metal talos_machine_secrets.this {"node":"192.0.2.2","on_destroy":{"reset":true,"graceful":true}}
talos_cluster_kubeconfig.this talos_machine_secrets.this {"id":"shop","node":"192.0.2.1","kubeconfig_raw":"SECRET"}`,
}

func stateOf(t *testing.T, platforms ...facts.Platform) string {
	var lines []string
	for _, platform := range platforms {
		lines = append(lines, strings.Split(strings.ReplaceAll(platformStates[platform], `"CA"`, `"`+base64.StdEncoding.EncodeToString(caPEM)+`"`), "\n")...)
	}
	return string(tfstate.File(t, lines...))
}

func TestTheTargetsOfAClusterWithoutSSHAreItsOwnParts(t *testing.T) {
	for platform, want := range map[facts.Platform]state.Targets{
		facts.EKS: {Own: []string{"aws_autoscaling_group.own", "aws_eks_addon.dns", "aws_eks_cluster.this", "aws_eks_node_group.main"}, Keep: []string{"aws_db_instance.orders"}, Others: 1},
		facts.GKE: {Own: []string{"google_container_cluster.this", "google_container_node_pool.main"}},
		facts.AKS: {Own: []string{"azurerm_kubernetes_cluster.this", "azurerm_kubernetes_cluster_node_pool.main"}},
		facts.Talos: {Others: 1, Own: []string{
			"hcloud_server.node", "talos_cluster_kubeconfig.this", "talos_machine.metal", "talos_machine_configuration_apply.node", "talos_machine_secrets.this"}},
	} {
		assert.Equal(t, fmt.Sprint(want), fmt.Sprint(targetsOf(t, stateOf(t, platform), "")), platform)
	}
	assert.Len(t, targetsOf(t, stateOf(t, facts.EKS, facts.GKE), "google_container_cluster.this").Own, 2)
}

func TestAStateSaysWhatTellsItsClusterFromAnother(t *testing.T) {
	for platform := range platformStates {
		st, err := state.Parse([]byte(stateOf(t, platform)))
		require.NoError(t, err)
		cluster, groups := state.Clusters(st.Instances)[0], state.NodeGroups(st.Instances)
		assert.Equal(t, facts.ParseCAs(caPEM), cluster.CAs, platform)
		assert.Equal(t, platform == facts.GKE, cluster.Protected)
		if platform == facts.Talos {
			assert.Equal(t, []facts.TalosReset{{Address: "talos_machine.metal", Node: "192.0.2.2"}}, state.TalosResets(st.Instances))
			continue
		}
		assert.Equal(t, []string{"api.example.com"}, cluster.Servers)
		main := groups[len(groups)-1]
		assert.Equal(t, facts.NodeGroup{Address: main.Address, Pool: facts.Pool{Platform: platform, Name: "main"}, Cluster: cluster.Address}, main)
	}
}

func TestInitTurnsSSHOffAndFindsTheKubeconfig(t *testing.T) {
	for _, platform := range []facts.Platform{facts.AKS, facts.Talos} {
		path := samples.Save(t, "a.tfstate", stateOf(t, platform))
		assert.Equal(t, spec.Spec{Name: "shop", Kubernetes: &spec.Kubernetes{KubeconfigFrom: path}, Purge: spec.Purge{Scope: spec.ScopeNone}},
			drafted(t, filepath.Dir(path), "a.tfstate"))
		text, err := drafter.Sources.Kubeconfig(t.Context(), facts.Origin{Path: path})
		require.NoError(t, err)
		assert.Equal(t, "SECRET", text)
	}
	for platform, command := range map[facts.Platform]string{
		facts.EKS: "aws eks update-kubeconfig --name shop --region eu-west-1",
		facts.GKE: "gcloud container clusters get-credentials shop --location europe-west1 --project p",
	} {
		dir := filepath.Dir(samples.Save(t, "a.tfstate", stateOf(t, platform)))
		assert.Equal(t, []string{"kubernetes.kubeconfig"}, gaps(t, dir, "a.tfstate"))
		assert.Contains(t, draftIn(t, dir, "a.tfstate").Text, command)
	}
}

func TestInitKnowsTheKubeconfigsThatTheCloudsWrite(t *testing.T) {
	const kubeconfig = `apiVersion: v1
kind: Config
current-context: %[1]q
clusters: [{name: %[1]q, cluster: {server: %[2]q}}]
contexts: [{name: %[1]q, context: {cluster: %[1]q, user: u}}]
users: [{name: u, user: {exec: {command: %[3]s}}}]
`
	for _, c := range []struct {
		context, server, plugin string
		scope                   spec.Scope
	}{
		{"arn:aws:eks:eu-west-1:123456789012:cluster/shop", "https://api.example.com", "aws", spec.ScopeNone},
		{"gke_p_europe-west1_shop", "https://192.0.2.1", "gke-gcloud-auth-plugin", spec.ScopeNone},
		{"shop", "https://example.hcp.westeurope.azmk8s.io:443", "kubelogin", spec.ScopeNone},
		{"shop", "https://api.example.com", "kubelogin", ""},
	} {
		s := drafted(t, filepath.Dir(samples.Save(t, "config", fmt.Sprintf(kubeconfig, c.context, c.server, c.plugin))), "config")
		assert.Equal(t, "shop", s.Name)
		assert.Equal(t, c.scope, s.Purge.Scope, c)
	}
}
