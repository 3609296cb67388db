package distro

var kubeadmMarkers = []string{"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/pki/ca.crt", "/var/lib/kubelet/kubeadm-flags.env"}

// Kubeadm also stands for the installers that are built on it, such as Kubespray.
var Kubeadm = &Distribution{
	Name:      "kubeadm",
	Markers:   kubeadmMarkers,
	RootHints: kubeadmMarkers,
	Units:     []string{"kubelet.service", "k8s-certs-renew.timer"},
	Programs:  []string{"kubelet"},
	Configs: []string{
		"/etc/kubernetes/kubelet.conf", kubesprayKubeletEnv, EtcdManifest, "/etc/default/kubelet",
		"/etc/sysconfig/kubelet", "/var/lib/kubelet/kubeadm-flags.env", "/var/lib/kubelet/*config.yaml",
		"/etc/systemd/system/kubelet.service", "/etc/systemd/system/kubelet.service.d/*.conf",
	},
	Options: []option{
		KubeletRoot,
		{EtcdVariable, []string{"data-dir"}, []string{EtcdFolder}},
		{SocketVariable, []string{"container-runtime-endpoint", "containerRuntimeEndpoint"}, RuntimeSockets},
	},
	EtcdMarkers:         []string{EtcdManifest},
	ControlPlaneMarkers: []string{"/etc/kubernetes/manifests/kube-apiserver.yaml"},
	CAFiles:             []string{"/etc/kubernetes/pki/ca.crt"},
	KubeconfigHasServer: true,
	Remove: append([]string{
		EtcdFolder, "$ETCD/member", "/run/kubernetes", KubesprayEtcdFolder,
		"/run/containerd/io.containerd.grpc.v1.cri/sandboxes", "/run/containerd/io.containerd.grpc.v1.cri/containers",
	}, kubeletFiles...),
	Folders: []Folder{
		{Path: EtcdFolder, Entries: []string{"member"}},
		{Path: "/etc/kubernetes", If: kubesprayKubeletEnv, Entries: kubesprayFiles},
		{Path: KubesprayEtcdFolder},
		{Path: KubesprayEtcdFolder + "/ssl"},
		{Path: KubesprayEtcdFolder + "/ssl", If: kubesprayKubeletEnv, Entries: []string{"ca.pem", "node-*.pem"}},
	},
	RemoveIfEmpty: []string{"$KUBELET/checkpoints", "$KUBELET", "$ETCD"},
	Keep: []KeptPath{
		{"/usr/bin/kubelet", FromPackage},
		{"/usr/bin/kubeadm", FromPackage},
		// The data folder is the one that etcdctl in the pod can save to.
		{"$ETCD/*.db", etcdSnapshots},
		{"/etc/kubernetes/tmp/kubeadm-backup-etcd-*", etcdBeforeUpgrade},
	},
	Reported: append(keptFor(InstalledProgram, inKubesprayBin("kubelet", "kubeadm")...),
		keptFor("it may hold a login to the cluster or its etcd", "/root/.kube/config", "/etc/calico/certs", "/etc/cilium/certs")...),
}

// kubeadmFolders are Common's, since they outlast the files by which kubeadm is recognised.
var kubeadmFolders = []Folder{
	{Path: "/etc/kubernetes", Entries: []string{
		"admin.conf", "super-admin.conf", "kubelet.conf", "bootstrap-kubelet.conf", "controller-manager.conf", "scheduler.conf",
		"kubelet.env", "ssl", // Kubespray's, in which pki is a symlink to ssl
	}},
	{Path: "/etc/kubernetes/pki", Entries: append(
		keyPairs("ca", "apiserver", "apiserver-kubelet-client", "apiserver-etcd-client", "front-proxy-ca", "front-proxy-client"), "sa.key", "sa.pub")},
	{Path: "/etc/kubernetes/pki/etcd", Entries: keyPairs("ca", "server", "peer", "healthcheck-client")},
	// The kubelet starts every file here whose name does not begin with a dot.
	{Path: "/etc/kubernetes/manifests", Loaded: []string{"[^.]*"}, Entries: []string{
		"etcd.yaml", "kube-apiserver.yaml", "kube-controller-manager.yaml", "kube-scheduler.yaml",
		"kube-vip.yaml", "kube-vip.yml", "nginx-proxy.yml", "haproxy.yml",
	}},
	{Path: "/etc/kubernetes/tmp", Entries: []string{"kubeadm-*"}},
	{Path: "/var/lib/kubelet", Entries: []string{"config.yaml", "instance-config.yaml", "kubeadm-flags.env"}},
}

func keyPairs(names ...string) (files []string) {
	for _, name := range names {
		files = append(files, name+".crt", name+".key")
	}
	return files
}

const kubesprayKubeletEnv = "/etc/kubernetes/kubelet.env"

// KubesprayTraces show that Kubespray set the node up.
var KubesprayTraces = []string{kubesprayKubeletEnv, "/etc/kubernetes/ssl/ca.crt"}

// kubesprayFiles are what its roles write to /etc/kubernetes: the configuration, and each add-on's manifests and secrets.
var kubesprayFiles = []string{
	"addons", "admission-controls", "audit-policy", "patches", "scheduler-plugins", "tokens", "tracing", "dynamic_kubelet_dir",
	"kubeadm-*.yaml", "kubeadm-*.conf", "kubelet-config.yaml", "kubescheduler-config.yaml", "cluster-info-discovery-kubeconfig.yaml",
	"apiserver-auth*-config-*.yaml", "webhook-*-config.yaml", "*.conf.old", "kube*.[0-9]*@*~",
	"cloud_config", "*_cloud_config", "*-cloud-config", "*-cacert.pem", "cloud-sa.json",
	"k8s-cluster-critical-pc.yml", "node-crb.yml", "kubernetes-services-endpoint.yml", "runtimeclass-*.yml",
	"coredns-*.yml", "dns-autoscaler*.yml", "nodelocaldns-*.yml", "metallb.yaml", "pools.yaml", "layer[23].yaml",
	"calico-*.yml", "kdd-crds.yml", "cilium-*.yml", "cilium-*values.yaml", "cni-*.yml", "kube-router.yml", "multus-*.yml",
	"*-csi-*.yml", "external-*-cloud-*.yml", "*snapshot-controller.yml", "snapshot-ns.yml", "volume*snapshot*.yml",
}
