package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/guest"
	"github.com/sundown/sundown/test/lab/tools"
)

// A labWorker is a real kubeadm worker in a guest, with its control plane beside it.
type labWorker struct {
	*lab.Lab
	cluster *guest.Cluster
}

func startWorker() labWorker {
	guest.Unpack()
	must(lab.Enter())
	fmt.Fprintln(os.Stderr, "Booting a guest, joining it to a cluster and starting its pods...")
	l := lab.New(labProgram{})
	g := guest.Start(l, "node1")
	cluster := guest.NewCluster(l, guest.ClusterOptions{ProxyMode: guest.ProxyMode(os.Getenv("PROXY_MODE"))})
	cluster.Join(g)
	cluster.Run(g, guest.WebPod("web", 8080), guest.Pod("idle", ""))

	l.WriteFile("ssh_config", fmt.Sprintf("Host %s\n  HostName %s\n  User root\n  IdentityFile %s\n  UserKnownHostsFile %s\n"+
		"  ControlMaster auto\n  ControlPath %s/ssh-%%r\n  ControlPersist yes\n", g.Name, g.Address, l.KeyFile, l.KnownHosts, l.Dir))
	l.WriteFile("sundown.yaml", fmt.Sprintf("name: guest\nkubernetes: {kubeconfig: %s}\nssh: {user: root, keyFile: %s, knownHosts: %s}\npurge: {scope: host}\n",
		cluster.Kubeconfig, l.KeyFile, l.KnownHosts))
	return labWorker{l, cluster}
}

// run runs a command beside the spec, on this terminal, and returns its exit code.
func (w labWorker) run(command ...string) int {
	path := binDir() + ":" + tools.Need(labProgram{}, tools.Kubernetes134)
	cmd := exec.Command("sh", append([]string{"-c", `PATH=$0:$PATH; exec "$@"`, path}, command...)...)
	cmd.Dir = w.Dir
	cmd.Env = append(os.Environ(), "KUBECONFIG="+w.cluster.Kubeconfig, "SUNDOWN_HOME="+filepath.Join(w.Dir, "home"))
	return runOnTerminal(cmd)
}

func guestShell() int {
	w := startWorker()
	fmt.Fprint(os.Stderr, `
The worker has joined, and sundown.yaml describes its cluster. Try:

  kubectl get nodes,pods --all-namespaces
  ssh -F ssh_config node1 systemctl status
  sundown destroy

Leave the shell to take the lab down.

`)
	return w.run("env", "PS1=lab$ ", "bash", "--norc")
}
