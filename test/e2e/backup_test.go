package e2e_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

const backups = "../../docs/backups.md"

// copies returns the text of each file in the one run's folder, by node and path, and checks that no one else can read it.
func copies(t *testing.T, dir string) map[string]string {
	t.Helper()
	runs, err := filepath.Glob(dir + "/staging-*")
	require.NoError(t, err)
	require.Len(t, runs, 1)
	texts := map[string]string{}
	require.NoError(t, filepath.Walk(runs[0], func(path string, info fs.FileInfo, err error) error {
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, path)
		switch {
		case info.Name() == "SHA256SUMS":
			check := exec.Command("sha256sum", "--strict", "-c", path)
			check.Dir = filepath.Dir(path)
			return check.Run()
		case info.IsDir(), info.Name() == ".gitignore":
			return nil
		}
		text, err := os.ReadFile(path)
		texts[strings.TrimPrefix(path, runs[0]+"/")] = string(text)
		return err
	}))
	return texts
}

func TestASnapshotOfTheRecipeRestoresOnceTheMachinesAreGone(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{EtcdOnHost: true})
	w.Rancher.CleansUp(w.Hosts...)
	w.Kubernetes.Pod("shop", "web", w.Hosts[1])
	secret, err := w.Kubernetes.Client.CoreV1().Secrets("shop").Create(t.Context(),
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "orders"}, Data: map[string][]byte{"password": []byte("correct-horse-battery")}}, metav1.CreateOptions{})
	require.NoError(t, err)
	r := w.ReadBeside(w.Cluster, backups, "A fresh snapshot of an RKE1 cluster", "etcdutl", filepath.Join(filepath.Dir(tools.Need(t, tools.Etcd)), "etcdctl"))

	r.SaveSpec()
	assert.Contains(t, w.Run("plan").Exits(0).Stdout, "Run the hook snapshot once, on node1")
	assert.NoDirExists(t, filepath.Join(w.Home, "backups"))
	r.RunAndApprove("staging").Exits(0)
	w.assertGone()
	assert.Len(t, copies(t, filepath.Join(w.Home, "backups")), 1)
	assert.Contains(t, w.Run("history", "staging", "--markdown").Exits(0).Stdout, "/opt/rke/etcd-snapshots/final.db")

	r.Run().Exits(0)
	restored := w.APIServerFrom(filepath.Join(w.Home, "restored"))
	served, err := restored.Client.CoreV1().Secrets("shop").Get(t.Context(), "orders", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, secret, served)
	assert.Equal(t, []string{"web"}, restored.Pods("shop"), "the snapshot is from before the drain")
	assert.Empty(t, restored.Cordoned())
	require.NoError(t, os.RemoveAll(filepath.Join(w.Home, "backups")))
	require.NoError(t, os.RemoveAll(filepath.Join(w.Home, "restored")))
	w.AssertNoSecrets([]string{"correct-horse-battery"})
}

// machineSpec is a spec of hosts alone, whose machines all go, and which rescues into the folder backups.
func machineSpec(l *lab.Lab, hosts []*lab.Host, user string) spec.Spec {
	machines := l.Machines(hosts, lab.MachinesOptions{})
	s := spec.Spec{
		Name: lab.ClusterName, SSH: spec.SSH{User: user, KeyFile: l.KeyFile, KnownHosts: l.KnownHosts}, Rescue: &spec.Rescue{Dir: "backups"},
		Terraform: &spec.Terraform{Dir: machines.Dir, Binary: machines.Binary, Targets: []string{"module.nodes"}},
	}
	for _, h := range hosts {
		s.Nodes = append(s.Nodes, spec.Node{Name: h.Name, Address: h.Address})
	}
	return s
}

func TestTheOtherRecipesSaveWhereTheRescueLooks(t *testing.T) {
	standIn := func(h *lab.Host, name, script string) {
		h.WriteFile("/usr/sbin/"+name, []byte("#!/bin/sh\n"+script), 0o755)
	}
	for heading, c := range map[string]struct {
		install func(*lab.Lab, *lab.Host)
		want    []string
	}{
		"kubeadm": {func(l *lab.Lab, h *lab.Host) {
			h.Install(lab.Kubeadm, lab.InstallOptions{})
			l.Etcd(lab.KubeadmEtcdOnHost, h)
			standIn(h, "crictl", `case $1 in ps) echo etcd ;; exec) shift 2 && PATH=/run/etcd exec "$@" ;; esac`)
		}, []string{"var/lib/etcd/final.db"}},
		"RKE2 and K3s": {func(_ *lab.Lab, h *lab.Host) {
			h.Install(lab.RKE2, lab.InstallOptions{})
			standIn(h, "rke2", `echo fresh >"/var/lib/rancher/rke2/server/db/snapshots/$4-node1-1800000000"`)
		}, []string{
			"var/lib/rancher/rke2/server/db/snapshots/etcd-snapshot-1", "var/lib/rancher/rke2/server/db/snapshots/final-node1-1800000000",
			"var/lib/rancher/rke2/server/token",
		}},
		"k0s": {func(_ *lab.Lab, h *lab.Host) {
			h.InstallK0s(lab.K0sNode{Role: "controller"})
			h.Run("echo certificate >/var/lib/k0s/pki/server.crt")
			standIn(h, "k0s", `echo fresh >"$3/k0s_backup_2027-01-15T08_00_00_000Z.tar.gz"`)
		}, []string{"var/lib/k0s/k0s_backup_2027-01-15T08_00_00_000Z.tar.gz"}},
	} {
		t.Run(heading, func(t *testing.T) {
			t.Parallel()
			l := lab.New(t)
			sh, h := operator.NewShell(t, l.Dir), l.Host()
			h.SwapDockerForContainerd()
			c.install(l, h)
			sh.Write("sundown.yaml", l.YAML(machineSpec(l, []*lab.Host{h}, "admin"))+sh.Read(l, backups, heading, "command -v ", "echo /usr/sbin/").Next("yaml"))

			done := sh.Run("destroy", "--yes", "--json").Exits(0).Report().Nodes[0]
			assert.False(t, h.Up())
			copied := copies(t, filepath.Join(l.Dir, "backups"))
			assert.Len(t, copied, len(c.want))
			for _, name := range c.want {
				assert.NotEmpty(t, copied["node1/"+name], name)
				assert.NotContains(t, itemNames(done.Lost), "/"+name)
			}
			require.NoError(t, os.RemoveAll(filepath.Join(l.Dir, "backups")))
			sh.AssertNoSecrets(l.Secrets())
		})
	}
}

func TestNothingIsDeletedUntilEveryCopyIsChecked(t *testing.T) {
	l, hosts, sh := newHosts(t, 2)
	goes, stays := hosts[0], hosts[1]
	const odd = "a b*\\'$(exit 1)\n.zip"
	for _, h := range hosts {
		h.LeftoverPod("web")
		h.Run("umask 077; mkdir -p " + snapshots + "/.old; seq 500000 >" + snapshots + "/nightly.zip; : >" + snapshots + "/.old/empty")
		h.WriteFile(snapshots+"/"+odd, []byte("sundown-content\x00sundown-end\x00\x00\x00"), 0o600)
	}
	stays.Bystander()
	goes.Run("mkdir -m 700 /srv/closed; mv " + snapshots + " /srv/closed; ln -s /srv/closed/etcd-snapshots " + snapshots + "; chmod 755 /opt/rke")
	goes.Run("echo 'echo welcome' >>/etc/ssh/sshrc")
	want := map[string]string{
		"node1" + snapshots + "/nightly.zip": goes.Run("cat "+snapshots+"/nightly.zip") + "\n", "node1" + snapshots + "/.old/empty": "",
		"node1" + snapshots + "/" + odd: "sundown-content\x00sundown-end\x00\x00\x00",
	}
	s := machineSpec(l, hosts, "rke")
	s.Terraform.Targets = []string{"module.nodes.terraform_data.vm[0]"}
	destroy := func() operator.Result {
		sh.Write("sundown.yaml", l.YAML(s))
		return sh.Run("destroy", "--yes", "--json")
	}
	dir := filepath.Join(l.Dir, "backups")
	disk := l.Disk(dir)

	refused := destroy().Exits(3)
	assert.Equal(t, []string{"node1 rescue-failed"}, refused.Problems())
	assert.Contains(t, refused.Stderr, "user rke cannot read")
	s.SSH.User = "admin"
	disk.Fill()
	assert.Contains(t, destroy().Exits(3).Stderr, "has room for 0 B")
	disk.Free()

	// The host's cat changes one byte, as a bad disk or a snapshot that is still being written would.
	goes.WriteFile("/usr/sbin/cat", []byte("#!/bin/sh\ncase $2 in *nightly.zip) sed s/^77777$/77778/ \"$2\" ;; *) exec /usr/bin/cat \"$@\" ;; esac\n"), 0o755)
	blocked := destroy().Exits(4)
	assert.Equal(t, []string{"node1 rescue-failed"}, blocked.Problems())
	assert.Contains(t, blocked.Stderr, "does not have the checksum")
	assert.NotContains(t, copies(t, dir), "node1"+snapshots+"/nightly.zip")
	goes.Run("rm /usr/sbin/cat")
	disk.Fill()
	assert.Contains(t, destroy().Exits(4).Stderr, "no space left on device")
	s.Rescue = nil
	assert.Equal(t, []string{"run-in-progress"}, destroy().Exits(3).Problems())
	assert.Len(t, goes.Containers(), 2)

	s.Rescue = &spec.Rescue{Dir: "larger"}
	done := destroy().Exits(0).Report()
	assert.Equal(t, want, copies(t, filepath.Join(l.Dir, "larger")))
	assert.FileExists(t, done.Nodes[0].RescuedTo+snapshots+"/nightly.zip")
	assert.NotContains(t, itemNames(done.Nodes[0].Lost), snapshots)
	assert.False(t, goes.Up())
	assert.Equal(t, "500000", stays.Run("tail -1 "+snapshots+"/nightly.zip"))
	assert.Equal(t, []string{"etcd"}, stays.Containers())
}

func TestACopyThatIsCutOffIsMadeAgain(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	h := hosts[0]
	h.LeftoverPod("web")
	h.Run("mkdir -p " + snapshots + "; echo first >" + snapshots + "/a.zip; seq 500000 >" + snapshots + "/b.zip")
	want := map[string]string{"node1" + snapshots + "/a.zip": "first\n", "node1" + snapshots + "/b.zip": h.Run("cat "+snapshots+"/b.zip") + "\n"}
	// The host's cat stops in the middle of the second file, the first two times.
	h.WriteFile("/usr/local/bin/cat", []byte(`#!/bin/sh
case $2 in *.zip) echo "${2##*/}" >>/tmp/sent ;; esac
case $2:$(wc -l </tmp/sent) in *b.zip:[23]) head -c 1000000 "$2"; exec sleep 600 ;; esac
exec /usr/bin/cat "$@"
`), 0o755)
	h.Run("install -m 666 /dev/null /tmp/sent")
	sent := func(want string) func() bool { return func() bool { return h.Run("xargs </tmp/sent") == want } }
	sh.Write("sundown.yaml", l.YAML(machineSpec(l, hosts, "rke")))
	dir := filepath.Join(l.Dir, "backups")

	run := sh.Start("destroy", "--yes")
	run.Until("the first try", sent("a.zip b.zip"))
	h.DropSSH()
	run.Until("the second try", sent("a.zip b.zip b.zip"))
	run.Kill()
	assert.NotContains(t, copies(t, dir), "node1"+snapshots+"/b.zip")
	assert.Len(t, h.Containers(), 2)

	sh.Run("destroy", "--yes").Exits(0)
	assert.Equal(t, want, copies(t, dir))
	assert.False(t, h.Up())
}

func TestATeardownBlocksIfItsHookLeftNothingToRescue(t *testing.T) {
	l, hosts, sh := newHosts(t, 2)
	hosts[0].InstallRKE(lab.RKE{})
	hosts[1].InstallRKE(lab.RKE{ControlPlane: true, Full: true})
	s := machineSpec(l, hosts, "admin")
	s.Hooks = []spec.Hook{{Name: "snapshot", Before: spec.BeforeStart, Role: spec.RoleEtcd, Once: true, Run: "echo fresh >>/tmp/final.db"}}
	sh.Write("sundown.yaml", l.YAML(s))

	assert.Equal(t, []string{"node2 rescue-failed"}, sh.Run("destroy", "--yes", "--live", "--json").Exits(4).Problems())
	assert.Contains(t, hosts[1].Containers(), "etcd")
	assert.Empty(t, hosts[0].Run("ls /tmp/final.db 2>/dev/null || true"))
	hosts[1].Run("mv /tmp/final.db " + snapshots)
	sh.Run("destroy", "--yes", "--live").Exits(0)
	assert.Equal(t, map[string]string{"node2" + snapshots + "/final.db": "fresh\n"}, copies(t, filepath.Join(l.Dir, "backups")))
}

func TestHooksOnTheWorkerEncloseAnApplyThatRemovesNoNode(t *testing.T) {
	_, hosts, _ := newHosts(t, 1)
	d := newDesk(t, hosts[0])
	d.write("main.tf", `resource "terraform_data" "old" {}`)
	d.sh("terraform init && terraform apply -auto-approve").Exits(0)
	d.write("sundown.yaml", `name: staging
terraform: {dir: .}
hooks:
  - {name: last, after: end, once: true, run: 'test -e ready && echo "last $(terraform state list)" >>seen'}
  - {name: first, before: start, on: worker, once: true, run: 'echo "first $(terraform state list)" >>seen'}
`)
	d.write("main.tf", `resource "terraform_data" "new" {}`)
	d.sh("sundown apply --yes").Exits(4)
	d.sh("touch ready && sundown apply --yes").Exits(0)
	d.sh("sundown apply --yes").Exits(0)
	assert.Equal(t, "first terraform_data.old\nlast terraform_data.new", d.Run("cat /srv/desk/seen"))
}
