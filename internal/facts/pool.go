package facts

import (
	"cmp"
	"fmt"
)

// Platform is what runs a cluster, or makes its machines, in place of an installer that logs in over SSH.
type Platform string

// The platforms.
const (
	EKS       Platform = "EKS"
	GKE       Platform = "GKE"
	AKS       Platform = "AKS"
	Talos     Platform = "Talos"
	Karpenter Platform = "Karpenter"
	// MachineController makes KubeOne's dynamic workers.
	MachineController Platform = "machine-controller"
)

// Pool is a set of machines that a platform makes and replaces by itself.
type Pool struct {
	Platform Platform `json:"platform"`
	// Name is empty for machines that belong to the cluster as a whole, as those of Fargate and of EKS Auto Mode do.
	Name string `json:"name,omitempty"`
}

func (p Pool) String() string {
	if p.Name == "" {
		return fmt.Sprintf("%s itself", p.Platform)
	}
	noun := cmp.Or(map[Platform]string{EKS: "node group", Karpenter: "NodePool"}[p.Platform], "node pool")
	return fmt.Sprintf("%s's %s %s", p.Platform, noun, p.Name)
}

// NodeGroup is a Terraform resource that stands for any number of machines, of which its state records none.
type NodeGroup struct {
	Address string `json:"address"`
	// Pool is zero for a plain group of instances, such as an Auto Scaling group. No Node shows that it is in one of those.
	Pool Pool `json:"pool,omitzero"`
	// Cluster is the address of its cluster, if the same state has that.
	Cluster string `json:"cluster,omitempty"`
}

// TalosReset is a Terraform resource whose destruction resets a Talos node, which wipes the node's data.
type TalosReset struct {
	Address string `json:"address"`
	// Node is the host's address or name.
	Node string `json:"node"`
}

// NoNodePool stands for the NodePool of a NodeClaim that was made by hand. No object can have this name.
const NoNodePool = "(none)"
