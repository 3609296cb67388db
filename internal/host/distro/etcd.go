package distro

// An etcd of the host's own can use the same folder as the cluster's does.
const (
	EtcdProgram = "etcd"
	EtcdFolder  = "/var/lib/etcd"
	// EtcdManifest shows that kubeadm ran the cluster's etcd on this host, and RKEEtcdCertificates that RKE may have.
	EtcdManifest        = "/etc/kubernetes/manifests/etcd.yaml"
	RKEEtcdCertificates = "/etc/kubernetes/ssl/kube-etcd*"
)

// EtcdUnits are where an etcd of the host's own is installed.
var EtcdUnits = []string{"/etc/systemd/system/etcd.service", "/usr/lib/systemd/system/etcd.service", "/lib/systemd/system/etcd.service"}

// A Service is other software whose processes a scan has to see.
type Service struct{ Program string }

// OtherServices keep their paths on a host that runs them.
var OtherServices = []Service{{Program: EtcdProgram}}
