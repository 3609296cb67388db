package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerancher"
)

const (
	exitRefused     = 3
	exitInterrupted = 130
)

// containers holds the names of containers by the name of their host.
type containers map[string][]string

func demo() {
	if _, err := os.Stat(filepath.Join(binDir(), "sundown")); err != nil {
		fatalf("lab: the demo needs bin/sundown: run make build at the root of the repository")
	}
	s := startStage()
	heading("Before: the hosts' containers, and Terraform's state")
	s.containers().show()
	showState(s.Machines.Addresses())
	s.showRefusal()
	s.showTeardown()
	heading("The demo found everything as it should be")
}

func (s stage) showRefusal() {
	const node = 1
	heading("A refusal: the SSH user of " + s.Hosts[node].Name + " may not use Docker")
	before, state := s.containers(), s.Machines.State()
	s.EditSpec(func(s *spec.Spec) { s.Nodes[node].SSH.User = "nodocker" })
	defer s.EditSpec(func(s *spec.Spec) { s.Nodes[node].SSH.User = "" })

	s.destroy(exitRefused)
	check("no node is cordoned", len(s.Kubernetes.Cordoned()) == 0)
	check("Rancher still has the cluster", s.Rancher.Cluster.State() == fakerancher.Active)
	check("every container is still there", maps.EqualFunc(before, s.containers(), slices.Equal))
	check("Terraform's state is the same", maps.Equal(state, s.Machines.State()))
}

func (s stage) showTeardown() {
	heading("The teardown")
	var (
		mu       sync.Mutex
		after    = containers{}
		volumes  []string
		tooEarly bool
	)
	s.Machines.OnDestroy(func(h *lab.Host) {
		mu.Lock()
		defer mu.Unlock()
		after[h.Name] = h.Containers()
		volumes = append(volumes, h.Volumes()...)
		tooEarly = tooEarly || s.Rancher.Cluster.Exists()
	})
	s.destroy(0)

	mu.Lock()
	defer mu.Unlock()
	heading("After: each host's containers just before its machine was destroyed, and Terraform's state")
	after.show()
	state := s.Machines.Addresses()
	showState(state)
	fmt.Println()
	want := containers{}
	for _, h := range s.Hosts {
		want[h.Name] = nil
	}
	want[s.bystander.Name] = []string{"etcd"}
	check("the only container that the purge left was the unrelated one named etcd", maps.EqualFunc(want, after, slices.Equal))
	check("the only volume left, to be lost with the machine, was its own", slices.Equal(volumes, []string{lab.BystanderVolume}))
	check("the cluster was gone from Rancher before the first machine went", !tooEarly)
	check("every host is off", !slices.ContainsFunc(s.Hosts, (*lab.Host).Up))
	check("Terraform kept what was not targeted", slices.Equal(state, []string{"terraform_data.bystander", "terraform_data.cluster"}))
}

func (s stage) destroy(want int) {
	fmt.Println("$ sundown destroy --yes")
	code := s.run("sundown", "destroy", "--yes")
	if code == exitInterrupted {
		os.Exit(code)
	}
	fmt.Println()
	check(fmt.Sprint("sundown exited with ", want), code == want)
}

func (s stage) containers() containers {
	all := containers{}
	for _, h := range s.Hosts {
		all[h.Name] = h.Containers()
	}
	return all
}

// show counts the pods' containers, whose names are long.
func (c containers) show() {
	for _, host := range slices.Sorted(maps.Keys(c)) {
		names := slices.DeleteFunc(slices.Clone(c[host]), func(name string) bool { return strings.HasPrefix(name, "k8s_") })
		if pods := len(c[host]) - len(names); pods > 0 {
			names = append(names, fmt.Sprintf("k8s_* (%d)", pods))
		}
		fmt.Printf("  %s %3d  %s\n", host, len(c[host]), strings.Join(names, ", "))
	}
}

func showState(addresses []string) {
	fmt.Printf("\n  %s\n", strings.Join(addresses, "\n  "))
}

func heading(text string) { fmt.Printf("\n== %s\n\n", text) }

func check(claim string, holds bool) {
	if !holds {
		fatalf("  FAILED: expected that %s", claim)
	}
	fmt.Println("  checked:", claim)
}
