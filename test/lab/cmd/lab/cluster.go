package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"

	"github.com/sundown/sundown/test/lab"
)

// A labCluster is the cluster that both up and demo start.
type labCluster struct {
	*lab.Cluster
	bystander *lab.Host // also runs a container that is no part of the cluster
}

func startCluster() labCluster {
	fmt.Fprintln(os.Stderr, "Starting three hosts, Kubernetes, a stand-in for Rancher and Terraform's machines...")
	cluster := lab.New(labProgram{}).Cluster(3, lab.ClusterOptions{KubernetesOptions: lab.KubernetesOptions{Full: true}})
	c := labCluster{Cluster: cluster, bystander: cluster.Hosts[2]}
	c.Kubernetes.Deployment("shop", "web", c.Hosts[1:]...)
	c.Hosts[1].Leftovers()
	c.bystander.Bystander()
	c.writeSSHConfig()
	return c
}

func (c labCluster) writeSSHConfig() {
	config := fmt.Sprintf("User admin\nIdentityFile %s\nUserKnownHostsFile %s\n", c.KeyFile, c.KnownHosts)
	for _, h := range c.Hosts {
		config += fmt.Sprintf("Host %s\n  HostName %s\n", h.Name, h.Address)
	}
	c.WriteFile("ssh_config", config)
}

// run runs a command beside the spec, on this terminal, and returns its exit code.
func (c labCluster) run(command ...string) int {
	cmd := exec.Command("sh", append([]string{"-c", `PATH=$0:$PATH; exec "$@"`, binDir()}, command...)...)
	cmd.Dir = c.Dir
	cmd.Env = slices.Concat(os.Environ(), c.Env, []string{"KUBECONFIG=" + c.Kubernetes.Kubeconfig})
	return runOnTerminal(cmd)
}

func runOnTerminal(cmd *exec.Cmd) int {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr

	// The terminal sends Ctrl-C to the command too, which may need the lab while it winds down.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(err)
	}
	return cmd.ProcessState.ExitCode()
}

func shell() int {
	c := startCluster()
	fmt.Fprint(os.Stderr, `
The cluster is up, and sundown.yaml describes it. Try:

  kubectl get nodes,pods --all-namespaces
  ssh -F ssh_config node2 docker ps
  sundown plan
  sundown destroy

Leave the shell to take the lab down.

`)
	return c.run("env", "PS1=lab$ ", "bash", "--norc")
}
