package distro

import (
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/cri"
)

// Common is what all of them leave. It is there whenever one of them is.
var Common = &Distribution{
	Name:    facts.DistributionCommon,
	Markers: []string{"/etc/kubernetes", "/var/lib/kubelet"},
	Remove: []string{
		"/etc/kubernetes", "/var/lib/kubelet", "/var/log/pods", "/var/log/containers", "/run/secrets/kubernetes.io", "/usr/libexec/kubernetes",
	},
	Folders:       slices.Concat(kubeadmFolders, kubeletFolders("/var/lib/kubelet"), flexVolumeFolders("/usr/libexec/kubernetes"), cniFolders),
	RemoveIfEmpty: []string{"/var/lib/rancher", "/etc/rancher"},
	Keep: []KeptPath{
		{"/opt/local-path-provisioner", "local volumes"},
		{"/var/openebs", "OpenEBS's volumes"},
		{"/var/lib/longhorn", "Longhorn's replicas"},
		{"/var/lib/rancher/longhorn", "Longhorn's replicas"},
		{"/var/lib/rook", "Rook's state"},
		{"/etc/ceph", "Ceph's keys"},
	},
}

// KubeletRoot is the kubelet's --root-dir.
var KubeletRoot = option{Variable: "$KUBELET", names: []string{"root-dir"}}

// kubeletEntries are what the kubelet makes in its root folder. It makes checkpoints too, for archives that the operator asks for.
var kubeletEntries = []string{
	"pods", "plugins", "plugins_registry", "plugin-containers", "device-plugins", "pod-resources", "pods-api", "image_manager", "pki", "*_state",
}

// kubeletFiles are named one by one, since a folder that was chosen by hand may hold other things too.
var kubeletFiles = below(KubeletRoot.Variable, kubeletEntries...)

// calicoDriver is the one FlexVolume driver that a network plugin installs. Others are the operator's.
const calicoDriver = "nodeagent~uds"

func kubeletFolders(root string) []Folder {
	return []Folder{
		{Path: root, Entries: kubeletEntries},
		{Path: root + "/checkpoints"},
		{Path: root + "/volumeplugins", Entries: []string{calicoDriver}},
	}
}

// flexVolumeFolders lead to where the kubelet looks for drivers. It makes them when it starts.
func flexVolumeFolders(root string) []Folder {
	return []Folder{
		{Path: root},
		{Path: root + "/kubelet-plugins"},
		{Path: root + "/kubelet-plugins/volume"},
		{Path: root + "/kubelet-plugins/volume/exec", Entries: []string{calicoDriver}},
	}
}

// CNI's folders that get special treatment.
const (
	CNIConfigs  = "/etc/cni/net.d"
	CNIPrograms = "/opt/cni/bin"
)

// RuntimeSockets show a runtime that is the host's own, and outlives the cluster.
var RuntimeSockets = []string{cri.HostSocket, cri.CRIOSocket}

var cniFolders = []Folder{
	{Path: "/etc/cni"},
	// A runtime gives its pods the first network that it finds here.
	{Path: CNIConfigs, Loaded: []string{"*.conf", "*.conflist", "*.json"}, Entries: []string{
		"10-calico.conflist*", "10-canal.conflist*", "calico-kubeconfig", "calico-tls", "calico.conflist.template",
		"10-flannel.conf*", "05-cilium.conf*", "10-kuberouter.conf*", "10-weave.conf*", "00-multus.conf*", "multus.d", "whereabouts.d",
	}},
	{Path: "/opt/cni"},
	// These come back with their plugin's pods. The reference plugins, among which flannel once was, may not.
	{Path: CNIPrograms, Entries: []string{"calico", "calico-ipam", "cilium-cni", "multus", "multus-shim", "whereabouts", "weave-*"}},
}
