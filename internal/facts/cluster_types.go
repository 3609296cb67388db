package facts

// ClusterType describes a type of Terraform resource that is a Kubernetes cluster.
type ClusterType struct {
	// Platform is set for a cluster without SSH whose Nodes show their pools.
	Platform Platform
	// Hosted is set for a cloud's cluster, whose API server and machines last until the resource is destroyed.
	Hosted bool
	// The rest are the paths of its attributes, with spaces between them.
	RancherID, CA, Server, Kubeconfig string
}

// ClusterTypes are by the type's name. No one resource is a Talos cluster, but each has one set of secrets, with its CA.
var ClusterTypes = map[string]ClusterType{
	"rancher2_cluster":                {RancherID: "id", CA: "ca_cert"},
	"rancher2_cluster_v2":             {RancherID: "cluster_v1_id"},
	"rke_cluster":                     {CA: "ca_crt"},
	"talos_machine_secrets":           {Platform: Talos, CA: "machine_secrets.certs.k8s.cert"},
	"digitalocean_kubernetes_cluster": {Hosted: true, CA: "kube_config.cluster_ca_certificate"},
	"aws_eks_cluster":                 {Platform: EKS, Hosted: true, CA: "certificate_authority.data", Server: "endpoint"},
	"google_container_cluster":        {Platform: GKE, Hosted: true, CA: "master_auth.cluster_ca_certificate", Server: "endpoint"},
	"azurerm_kubernetes_cluster": {Platform: AKS, Hosted: true, CA: "kube_config.cluster_ca_certificate", Server: "fqdn private_fqdn",
		Kubeconfig: "kube_admin_config_raw kube_config_raw"},
}
