package distro

// RKE1 runs in Docker, so it has no units.
var RKE1 = &Distribution{
	Name:    "RKE1",
	Markers: []string{"$PREFIX/etc/kubernetes/ssl"},
	Options: []option{{Variable: PrefixVariable, Defaults: []string{"/", "/opt/rke", "/mnt/sda1/rke"}}},
	CAFiles: []string{"$PREFIX" + RKECAFile},
	Remove: []string{
		"$PREFIX/etc/kubernetes", "$PREFIX/var/lib/etcd", "$PREFIX/var/lib/kubelet", "$PREFIX/var/lib/cri-dockerd",
		"/var/lib/rancher/rke/log", "/opt/rke/etcd-snapshots-restore", "/opt/rke/var/lib/cni", "/mnt/sda1/rke/var/lib/cni",
	},
	Folders: append(kubeletFolders("$PREFIX/var/lib/kubelet"),
		Folder{Path: "$PREFIX/etc/kubernetes", Entries: []string{
			"ssl", ".tmp", "admission.yaml", "audit-policy.yaml", "cloud-config", "kube-api-authn-webhook.yaml",
		}},
		Folder{Path: "$PREFIX/var/lib/etcd", Entries: []string{"member"}},
		// RKE writes the logins of private registries there.
		Folder{Path: "$PREFIX/var/lib/kubelet", Entries: []string{"config.json"}},
	),
	RemoveIfEmpty: []string{"/var/lib/rancher/rke", "/opt/rke/var/lib", "/opt/rke/var", "/opt/rke/etc", "/opt/rke"},
	Keep: []KeptPath{
		{"/opt/rke/etcd-snapshots", etcdSnapshots},
		{"$PREFIX/var/log/kube-audit", "the API server's audit log"},
	},
}
