package plan

import "github.com/sundown/sundown/spec"

// Installer is what made a host a node, which decides how it leaves etcd.
type Installer string

// The installers that can be told from a Node.
const (
	ByRKE     Installer = "rke"
	ByRKE2    Installer = "rke2"
	ByK3s     Installer = "k3s"
	ByKubeadm Installer = "kubeadm"
)

// Leaving is what preflight found of nodes that are to leave a cluster that stays.
type Leaving struct {
	// Pods are those on the leaving nodes.
	Pods  []spec.PodRule `json:"pods,omitempty"`
	Notes []string       `json:"notes,omitempty"`
}
