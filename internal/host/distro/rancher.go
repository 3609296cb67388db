package distro

import "slices"

var systemAgent = &Distribution{
	Name:         "Rancher's system agent",
	Markers:      []string{"/etc/systemd/system/rancher-system-agent.service", "/etc/rancher/agent", "/var/lib/rancher/agent"},
	RootHints:    []string{"/etc/systemd/system/rancher-system-agent.service", "/etc/rancher/agent", "/var/lib/rancher/agent"},
	Units:        []string{"rancher-system-agent.service"},
	StartsOthers: true,
	Programs:     []string{"rancher-system-"}, // the kernel keeps 15 characters
	Remove: []string{
		"/etc/systemd/system/rancher-system-agent.service", "/etc/systemd/system/rancher-system-agent.env",
		"/usr/local/bin/rancher-system-agent", "/usr/local/bin/rancher-system-agent-uninstall.sh", "/opt/rancher-system-agent",
		"/etc/rancher/agent", "/var/lib/rancher/agent", "/var/lib/rancher/capr",
	},
	Folders: []Folder{{Path: "/etc/rancher/agent", Entries: []string{"config.yaml", "cattle-id", "registries.yaml"}}},
}

var rke2 = rancherDistribution("rke2", Distribution{
	Name:     "RKE2",
	Units:    []string{"rke2-server.service", "rke2-agent.service"},
	Programs: []string{"rke2", "kubelet"},
	Options:  []option{{DataVariable, []string{"data-dir", "RKE2_DATA_DIR"}, []string{"/var/lib/rancher/rke2"}}},
	Configs: []string{
		"/etc/default/rke2-*", "/etc/sysconfig/rke2-*", "/usr/local/lib/systemd/system/rke2-*",
		"/etc/systemd/system/rke2-server.service.d/*.conf", "/etc/systemd/system/rke2-agent.service.d/*.conf",
	},
	ToolDirs: []string{"$DATA/bin"},
	Remove: []string{
		"$DATA/bin", "/usr/local/share/rke2", "/opt/rke2/bin/rke2*", "/opt/rke2/share/rke2", "/opt/rke2/lib/systemd/system/rke2-*",
		"/etc/systemd/system/rke2-server.*", "/etc/systemd/system/rke2-agent.*",
		"/usr/local/lib/systemd/system/rke2-server.*", "/usr/local/lib/systemd/system/rke2-agent.*",
	},
	Folders: []Folder{
		{Path: "/etc/rancher/rke2", Entries: []string{"rke2-pss.yaml", "audit-policy.yaml"}},
		{Path: "$DATA/server/manifests", Entries: []string{
			"rke2-calico.yaml", "rke2-canal.yaml", "rke2-cilium.yaml", "rke2-flannel.yaml", "rke2-multus.yaml", "rke2-coredns.yaml",
			"rke2-ingress-nginx.yaml", "rke2-traefik.yaml", "rke2-metrics-server.yaml", "rke2-snapshot-controller.yaml",
			"rke2-snapshot-validation-webhook.yaml", "rke2-runtimeclasses.yaml", "rke2-security-responder.yaml", "rke2-*-crd.yaml",
			"rke2-ovirt-csi-driver.yaml", "rancher-vsphere-c[ps]i.yaml", "harvester-cloud-provider.yaml", "harvester-csi-driver.yaml",
		}},
	},
	RemoveIfEmpty: []string{"/opt/rke2", "/opt/rke2/bin", "/opt/rke2/share", "/opt/rke2/lib", "/opt/rke2/lib/systemd", "/opt/rke2/lib/systemd/system"},
	Keep:          []KeptPath{{"/usr/bin/rke2", FromPackage}},
})

var k3s = rancherDistribution("k3s", Distribution{
	Name:      "K3s",
	Markers:   []string{"/etc/systemd/system/k3s.service", "/etc/systemd/system/k3s-agent.service"},
	RootHints: []string{"/etc/systemd/system/k3s.service", "/etc/systemd/system/k3s-agent.service"},
	Units:     []string{"k3s.service", "k3s-agent.service", "k3s-*.service"},
	OwnsUnits: true,
	Programs:  []string{"k3s", "k3s-server", "k3s-agent"},
	Configs:   []string{"/etc/systemd/system/k3s.service.d/*.conf", "/etc/systemd/system/k3s-agent.service.d/*.conf"},
	Options: []option{
		{DataVariable, []string{"data-dir", "K3S_DATA_DIR"}, []string{"/var/lib/rancher/k3s"}},
		{Variable: "$VOLUMES", names: []string{"default-local-storage-path"}},
	},
	APIAddress: "127.0.0.1:6444",
	ToolDirs:   []string{"$DATA/data/current/bin", "$DATA/data/current/bin/aux"},
	// The installer uses /opt/bin where it cannot write to /usr/local/bin, as on Flatcar.
	Remove: append(below("/opt/bin", "k3s", "k3s-killall.sh", "k3s-uninstall.sh", "k3s-agent-uninstall.sh"), "/usr/local/bin/k3s-agent-uninstall.sh"),
	Folders: []Folder{{Path: "$DATA/server/manifests", Entries: []string{
		"ccm.yaml", "coredns.yaml", "local-storage.yaml", "metrics-server", "rolebindings.yaml", "runtimes.yaml", "traefik.yaml",
	}}},
	Symlinks: append(below("/usr/local/bin", "kubectl", "crictl", "ctr"), below("/opt/bin", "kubectl", "crictl", "ctr")...),
	Keep:     []KeptPath{{"$DATA/storage", "local volumes"}, {"$VOLUMES", "local volumes"}},
})

// rancherDistribution adds what RKE2 and K3s have in common.
func rancherDistribution(program string, d Distribution) *Distribution {
	etc, bin := "/etc/rancher/"+program, "/usr/local/bin/"+program
	d.Markers = append(d.Markers, etc, "$DATA/agent", "$DATA/data", "$DATA/server/tls")
	d.DataMarkers = []string{"agent", "server/tls"}
	d.RootHints = append(d.RootHints, etc, "/var/lib/rancher/"+program)
	d.Configs = append(d.Configs, etc+"/config.yaml", etc+"/config.yaml.d/*.yaml", etc+"/config.yaml.d/*.yml",
		"/etc/systemd/system/"+program+"*.service", "/etc/systemd/system/"+program+"*.env")
	d.Options = append(d.Options, KubeletRoot,
		option{Variable: "$SNAPSHOTS", names: []string{"etcd-snapshot-dir"}},
		option{SocketVariable, []string{"container-runtime-endpoint"}, []string{EmbeddedSocket}})
	d.EtcdMarkers, d.ControlPlaneMarkers = []string{"$DATA/server/db/etcd"}, []string{"$DATA/server/tls"}
	d.CAFiles = []string{"$DATA/agent/server-ca.crt", "$DATA/server/tls/server-ca.crt"}
	d.RuntimePaths = []string{"/run/k3s", "$DATA/agent/containerd", "$DATA/data"}
	d.Remove = slices.Concat(d.Remove, kubeletFiles, []string{
		"$DATA/agent", "$DATA/data", "$DATA/server", "/run/k3s", etc, "/etc/rancher/node",
		bin, bin + "-killall.sh", bin + "-uninstall.sh", "$DATA/force-restart",
		// These are Rancher's. etc holds the logins of clouds and registries.
		"$DATA/etc/config-files", "$DATA/etc/tls/registries", "$DATA/kube-api-authn-webhook.yaml", "$DATA/system-agent-installer",
		"$DATA/capr",
	})
	d.Folders = append(d.Folders,
		Folder{Path: etc, Entries: []string{"config.yaml", "config.yaml.d", program + ".yaml"}},
		// Without Rancher, it is the operator who writes this one.
		Folder{Path: etc, If: etc + "/config.yaml.d/50-rancher.yaml", Entries: []string{"registries.yaml"}},
		Folder{Path: "/etc/rancher/node", Entries: []string{"password"}},
		Folder{Path: "$DATA/server", Entries: []string{"agent-token", "node-token", "cred", "etc", "tls", "tls-[0-9]*", "kine.sock"}},
		Folder{Path: "$DATA/server/static"},
		Folder{Path: "$DATA/server/static/charts", Entries: []string{"traefik-*.tgz"}},
		Folder{Path: "$DATA/agent/pod-manifests", Loaded: []string{"[^.]*"}, Entries: []string{
			"etcd.yaml", "kube-apiserver.yaml", "kube-controller-manager.yaml", "cloud-controller-manager.yaml", "kube-scheduler.yaml", "kube-proxy.yaml",
		}},
		Folder{Path: "$DATA/server/db", Entries: []string{"etcd", "etcd-tmp", "reset-flag"}},
		Folder{Path: "$DATA/server/manifests", Entries: []string{"rancher"}, Loaded: []string{"[^.]*"}})
	d.RemoveIfEmpty = append(d.RemoveIfEmpty,
		"$DATA/server/db", "$DATA/server", "$DATA/etc/tls", "$DATA/etc", "$DATA", "$KUBELET/checkpoints", "$KUBELET")
	d.Keep = append(d.Keep,
		KeptPath{"$DATA/server/db/snapshots", etcdSnapshots},
		KeptPath{"$SNAPSHOTS", etcdSnapshots},
		KeptPath{"$DATA/server/token", serverToken},
		KeptPath{"$DATA/server/db/state.db*", "the SQLite datastore"},
		KeptPath{"$DATA/agent/images/*.tar*", "images for an install with no registry"},
		KeptPath{"$DATA/agent/etc/containerd/*.tmpl", "the operator's template for containerd's configuration"},
		KeptPath{"$DATA/agent/pod-manifests" + SetAside, NotLoaded},
		KeptPath{"$DATA/server/logs", "the API server's audit log"})
	return &d
}
