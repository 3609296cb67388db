package spec

// Problems with taking a node out of a cluster that stays.
const (
	CodeNodeInPool      Code = "node-in-pool"
	CodeNodeHeld        Code = "node-held"
	CodeVolumesAttached Code = "volumes-attached"
	CodeEtcdFailed      Code = "etcd-failed"
	CodeEtcdQuorum      Code = "etcd-quorum"
)
