package host

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// withFiles is a host with these files, and folders if they end in a slash. Its scan sees only what the real one asks about.
func withFiles(answer remote.Records, files ...string) *scanResult {
	f := inventoried(answer)
	f.readSettings()
	asked := pathsToList(f.settings)
	answer["listed"] = map[string]string{}
	for _, file := range files {
		for p := path.Clean(file); p != "/"; p = path.Dir(p) {
			if slices.Contains(asked, path.Dir(p)) {
				answer["entry"][p] = ""
			}
			if !slices.Contains(asked, p) {
				continue
			}
			if answer["path"][p] = p; p != file {
				answer["listed"][p] = ""
			}
		}
	}
	return f
}

func TestOnlyTheClustersEntriesGoFromAUsualFolder(t *testing.T) {
	clusters := []string{
		"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/pki/ca.crt", "/etc/kubernetes/pki/etcd", "/etc/kubernetes/manifests/etcd.yaml",
		"/var/lib/kubelet/pods", "/var/lib/kubelet/cpu_manager_state", "/var/lib/etcd/member", "/opt/cni/bin/calico", "/etc/cni/net.d/calico-kubeconfig",
		"/etc/rancher/k3s/k3s.yaml", "/var/lib/rancher/k3s/server/tls", "/var/lib/rancher/k3s/server/db/etcd",
	}
	operators := []string{
		"/etc/kubernetes/audit-policy.yaml", "/etc/kubernetes/kubeadm-config.yaml", "/etc/kubernetes/pki/oidc-ca.crt", "/etc/kubernetes/manifests/.notes",
		"/var/lib/kubelet/seccomp", "/var/lib/kubelet/checkpoints/web.tar", "/var/lib/etcd/member.bak", "/opt/cni/bin/bridge", "/etc/cni/net.d/README",
		"/etc/rancher/k3s/registries.yaml", "/var/lib/rancher/k3s/server/psa.yaml", "/var/lib/rancher/k3s/server/db/etcd-old-1700000000",
		"/usr/libexec/kubernetes/kubelet-plugins/volume/exec/acme~nas",
	}
	v := withFiles(remote.Records{}, slices.Concat(clusters, operators)...).decide()
	assert.ElementsMatch(t, clusters, namesOf(v.remove))
	assert.ElementsMatch(t, operators, namesOf(v.keep))

	assert.Empty(t, withFiles(remote.Records{}, operators...).decide().remove, "a second purge")
}

func TestAUsualFolderWithNothingElseInItGoesWhole(t *testing.T) {
	v := withFiles(remote.Records{}, "/etc/kubernetes/pki/ca.crt", "/etc/kubernetes/manifests/", "/var/lib/kubelet/checkpoints/",
		"/usr/libexec/kubernetes/kubelet-plugins/volume/exec/", "/etc/cni/net.d/10-flannel.conflist").decide()
	assert.ElementsMatch(t, []string{"/etc/kubernetes", "/var/lib/kubelet", "/usr/libexec/kubernetes", "/etc/cni"}, namesOf(v.remove))
	assert.Empty(t, v.keep)
}

func TestAPackagesFilesAndFoldersStay(t *testing.T) {
	owned := "/etc/kubernetes\n/etc/kubernetes/manifests\n/opt/cni/bin/calico\n/var/lib/cni\n/etc/cni/net.d/100-crio-bridge.conflist\n/etc/kubernetes/deleted\n"
	v := withFiles(remote.Records{"packaged": {"rpm": owned}}, "/etc/kubernetes/kubelet.conf", "/etc/kubernetes/manifests/etcd.yaml",
		"/opt/cni/bin/calico", "/var/lib/cni/results/", "/etc/cni/net.d/100-crio-bridge.conflist").decide()
	assert.ElementsMatch(t, []string{"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/manifests/etcd.yaml", "/var/lib/cni/results"}, namesOf(v.remove))
	assert.Equal(t, []string{"/etc/cni/net.d/100-crio-bridge.conflist", "/etc/kubernetes/manifests", "/opt/cni/bin/calico", "/var/lib/cni"}, namesOf(v.keep))
	assert.Zero(t, v.data(10).All.Total, "a package's files are nobody's data")

	v = withFiles(remote.Records{"unasked": {"rpm": ""}}, "/etc/kubernetes/kubelet.conf").decide()
	assert.Equal(t, spec.CodeHostUnsupported, codeOf(v.refusal))
}

func TestWhoseEtcdFolderItIs(t *testing.T) {
	const member, packaged, masked = "/var/lib/etcd/member", "/usr/lib/systemd/system/etcd.service", "/etc/systemd/system/etcd.service"
	for name, test := range map[string]struct {
		files        []string
		remove, keep string
	}{
		"only a mask":           {[]string{masked, member, distro.EtcdManifest}, "/var/lib/etcd", ""},
		"a container's":         {[]string{member}, "", member},
		"a static pod's":        {[]string{masked, packaged, member, distro.EtcdManifest}, member, "/var/lib/etcd"},
		"beside the package's":  {[]string{packaged, member, "/var/lib/etcd/default/", distro.EtcdManifest}, member, "/var/lib/etcd/default"},
		"an RKE node's":         {[]string{packaged, member, "/etc/kubernetes/ssl/kube-etcd-192-0-2-1.pem"}, member, "/var/lib/etcd"},
		"a worker's empty one":  {[]string{masked, packaged, "/var/lib/etcd/"}, "", "/var/lib/etcd"},
		"an unexplained member": {[]string{packaged, member}, "", member},
	} {
		records := remote.Records{}
		if slices.Contains(test.files, masked) {
			records["symlink"] = map[string]string{masked: "/dev/null"}
		}
		v := withFiles(records, append(test.files, "/etc/kubernetes/kubelet.conf")...).decide()
		assert.Equal(t, test.remove, strings.Join(matching(namesOf(v.remove), "/var/lib/etcd", member), " "), name)
		assert.Equal(t, test.keep, strings.Join(namesOf(v.keep), " "), name)
		assert.Equal(t, test.keep == "", slices.Contains(v.removeIfEmpty, "/var/lib/etcd"), name)
	}
}

func TestTheClustersNetworkGoesFromBesidePodmans(t *testing.T) {
	others := []string{"/etc/cni/net.d/87-podman.conflist", "/etc/cni/net.d/dmz.conflist"}
	v := withFiles(remote.Records{}, append(others, "/etc/kubernetes/kubelet.conf", "/etc/cni/net.d/10-calico.conflist")...).decide()
	assert.Equal(t, []string{"/etc/cni/net.d/10-calico.conflist", "/etc/kubernetes"}, namesOf(v.remove))
	assert.Equal(t, others, namesOf(v.keep))
}

func TestThePackageDatabaseIsAskedOnlyWhenItsAnswerCounts(t *testing.T) {
	v := withFiles(remote.Records{"packaged": {"dpkg": "/opt/cni\n"}}, "/etc/kubernetes/kubelet.conf").decide()
	files := scanOptions{pin: v.pin}
	assert.True(t, files.asksPackages())
	assert.False(t, scanOptions{}.asksPackages(), "a purge with scope containers")

	files.carried = v.carry(rankUnits)
	assert.False(t, files.asksPackages())
	assert.Equal(t, []string{"/opt/cni"}, inventory{files.carried.packages}.packaged())
}

func TestTheOperatorsStaticPodsAndChartsOutliveRKE2(t *testing.T) {
	const data = "/var/lib/rancher/rke2"
	const pod, chart = data + "/agent/pod-manifests/backup.yaml", data + "/server/static/charts/shop-1.0.tgz"
	require.Subset(t, pathsToList(nil), []string{data + "/agent/pod-manifests", data + "/server/static", data + "/server/static/charts"})
	v := withFiles(remote.Records{}, pod, chart, data+"/agent/pod-manifests/etcd.yaml", data+"/agent/kubelet.kubeconfig").decide()
	assert.Contains(t, lists.Find(v.remove, func(it item) bool { return it.Name == pod }).removal, "set_aside")
	assert.Subset(t, namesOf(v.keep), []string{chart, data + "/agent/pod-manifests.disabled"})

	v = withFiles(remote.Records{}, chart, data+"/agent/pod-manifests.disabled/backup.yaml").decide()
	assert.Empty(t, v.remove, "a second purge")
}
