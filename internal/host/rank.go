package host

// rank orders a purge: all items of one rank are gone before the next rank is touched.
type rank int

const (
	// Rancher's system agent restarts the units, and the units restart the programs.
	rankSystemAgent rank = iota
	rankUnits
	rankPrograms

	// These are Docker's. The agent and the kubelet bring each other back, so they go together.
	rankKubelet
	rankPods
	rankControlPlane
	rankEtcd

	rankCRIPods
	// These are the pods of a runtime that is dead.
	rankShims
	rankRuntime

	// From here on, only with scope host.
	rankMounts
	// Cgroups, kernel settings and the network go in one script, since half of Cilium's links and rules can cut the host off.
	rankKernel
	// A rollback of the firewall needs the ipsets that its rules name.
	rankIPSets
	rankFiles
	// The files that identify the cluster are deleted late, and the configuration that says where they are goes last.
	rankIdentity
	rankConfig
)
