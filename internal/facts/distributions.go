package facts

// The names in a Layout by which packages other than host decide something. Stored runs hold them.
const (
	DistributionK0s           = "k0s"
	DistributionKubesprayEtcd = "Kubespray's etcd"
	// DistributionCommon stands for the files that every distribution has.
	DistributionCommon = "Kubernetes"
	// DataVariable is the Variable of the Setting that moves a distribution's data folder.
	DataVariable = "$DATA"
)

// Kubespray keeps the variables of its etcd, and of the one for events, in these files.
const (
	KubesprayEtcdEnv       = "/etc/etcd.env"
	KubesprayEtcdEventsEnv = "/etc/etcd-events.env"
)
