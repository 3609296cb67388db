package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sundown/sundown/test/lab/fakerancher"
	"github.com/sundown/sundown/test/lab/simulated"
)

const (
	whatIsSimulated = `This demo uses SIMULATED hosts.

  Real:       the sundown command, its Temporal server, and SSH and TLS on loopback.
  Simulated:  each host's Docker and the Kubernetes API server are lists in memory,
              and Rancher is a stand-in. Nothing of this machine's is removed.
`
	howToGetTheLab = `The hosts were simulated. For real sshd, Docker and Kubernetes, run make demo as root
on Debian, with micromamba on PATH. See docs/lab.md.
`
)

// A simulation is the demo's cluster where the lab cannot run.
type simulation struct{ *simulated.Managed }

func simulatedDemo() {
	fmt.Print(whatIsSimulated)
	s := simulation{simulated.NewManaged(simulationProgram{})}
	if s.Terraform == "" {
		fmt.Println("  Left out:   destroying the machines, since neither terraform nor tofu is on PATH.")
	} else {
		fmt.Printf("  Machines:   entries in a state, which the real %s creates and destroys.\n", s.Terraform)
	}
	s.show("Before")
	s.showRefusal()
	s.showTeardown()
	heading("The demo found everything as it should be")
	fmt.Print(howToGetTheLab)
}

func (s simulation) showRefusal() {
	h := s.Hosts[1]
	heading("A refusal: Docker on " + h.Name + " forbids removing containers")
	before, state := s.containers(), s.Resources()
	h.ReadOnly.Store(true)
	defer h.ReadOnly.Store(false)

	destroy(s.run, exitRefused)
	check("no node is cordoned", !slices.ContainsFunc(s.Hosts, (*simulated.Host).Cordoned))
	check("Rancher still has the cluster", s.InRancher.State() == fakerancher.Active)
	check("every container is still there", maps.EqualFunc(before, s.containers(), slices.Equal))
	if s.Terraform != "" {
		check("Terraform's state is the same", slices.Equal(state, s.Resources()))
	}
}

func (s simulation) showTeardown() {
	heading("The teardown")
	before := s.containers()
	var inOrder atomic.Bool
	// The stand-in asks this when it has been told to delete the cluster.
	onDelete := sync.OnceValue(func() bool {
		hasPods := func(h *simulated.Host) bool { return len(h.Pods()) > 0 }
		inOrder.Store(!slices.ContainsFunc(s.Hosts, hasPods) && maps.EqualFunc(before, s.containers(), slices.Equal))
		return true
	})
	s.InRancher.Update(func(spec *fakerancher.Spec) { spec.HostsAnswer = onDelete })
	destroy(s.run, 0)

	s.show("After")
	if s.Terraform != "" {
		fmt.Printf("\nThe purge left %s alone. A real host would have lost it with its machine, as the plan said.\n", simulated.Bystander)
	}
	fmt.Println()
	check("the cluster was deleted in Rancher after the drain, and before the purge", inOrder.Load())
	check("the cluster is gone from Rancher", !s.InRancher.Exists())
	check("Rancher still has its other cluster", s.BystanderInRancher.State() == fakerancher.Active)
	check("each host has only its unrelated container, "+simulated.Bystander, !slices.ContainsFunc(s.Hosts, func(h *simulated.Host) bool {
		return !slices.Equal(h.Containers(), []string{simulated.Bystander})
	}))
	if s.Terraform != "" {
		check("Terraform destroyed the machines, and kept what was not targeted", slices.Equal(s.Resources(), []string{simulated.BystanderResource}))
	}
}

func (s simulation) show(when string) {
	heading(when + ": the hosts' containers")
	s.containers().show()
	if s.Terraform != "" {
		heading(when + ": Terraform's state")
		for _, address := range s.Resources() {
			fmt.Println(" ", address)
		}
	}
}

// run runs one of the built programs on this terminal, and returns its exit code.
func (s simulation) run(command ...string) int {
	return runOnTerminal(s.Command(filepath.Join(binDir(), command[0]), command[1:]...))
}

func (s simulation) containers() containers {
	all := containers{}
	for _, h := range s.Hosts {
		all[h.Name] = h.Containers()
	}
	return all
}
