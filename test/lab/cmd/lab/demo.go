package main

import (
	"errors"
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
	"github.com/sundown/sundown/test/lab/tools"
)

const (
	exitRefused     = 3
	exitInterrupted = 130
)

// containers holds the names of containers by the name of their host.
type containers map[string][]string

func requireSundown() {
	if _, err := os.Stat(filepath.Join(binDir(), "sundown")); err != nil {
		fatalf("lab: the demo needs bin/sundown: run make build at the root of the repository")
	}
}

// enterLab returns nil inside the lab, or the reason why the demo cannot use one.
func enterLab() error {
	if os.Geteuid() != 0 {
		return errors.New("it needs root")
	}
	for _, tool := range []tools.Tool{tools.Terraform, tools.Etcd, tools.Kubernetes134} {
		if _, err := tool.Path(); err != nil {
			return err
		}
	}
	return lab.Enter()
}

func demo() {
	requireSundown()
	if err := enterLab(); err != nil {
		fmt.Printf("The lab cannot run here: %v.\n", err)
		simulatedDemo()
		return
	}
	c := startCluster()
	heading("Before: the hosts' containers, and Terraform's state")
	c.containers().show()
	showState(c.Machines.Addresses())
	c.showRefusal()
	c.showTeardown()
	heading("The demo found everything as it should be")
}

func (c labCluster) showRefusal() {
	const node = 1
	heading("A refusal: the SSH user of " + c.Hosts[node].Name + " may not use Docker")
	before, state := c.containers(), c.Machines.State()
	c.EditSpec(func(edited *spec.Spec) { edited.Nodes[node].SSH.User = "nodocker" })
	defer c.EditSpec(func(edited *spec.Spec) { edited.Nodes[node].SSH.User = "" })

	destroy(c.run, exitRefused)
	check("no node is cordoned", len(c.Kubernetes.Cordoned()) == 0)
	check("Rancher still has the cluster", c.Rancher.Cluster.State() == fakerancher.Active)
	check("every container is still there", maps.EqualFunc(before, c.containers(), slices.Equal))
	check("Terraform's state is the same", maps.Equal(state, c.Machines.State()))
}

func (c labCluster) showTeardown() {
	heading("The teardown")
	var (
		mu       sync.Mutex
		after    = containers{}
		volumes  []string
		tooEarly bool
	)
	c.Machines.OnDestroy(func(h *lab.Host) {
		mu.Lock()
		defer mu.Unlock()
		after[h.Name] = h.Containers()
		volumes = append(volumes, h.Volumes()...)
		tooEarly = tooEarly || c.Rancher.Cluster.Exists()
	})
	destroy(c.run, 0)

	mu.Lock()
	defer mu.Unlock()
	heading("After: each host's containers just before its machine was destroyed, and Terraform's state")
	after.show()
	state := c.Machines.Addresses()
	showState(state)
	fmt.Println()
	want := containers{}
	for _, h := range c.Hosts {
		want[h.Name] = nil
	}
	want[c.bystander.Name] = []string{"etcd"}
	check("the only container that the purge left was the unrelated one named etcd", maps.EqualFunc(want, after, slices.Equal))
	check("the only volume left, to be lost with the machine, was its own", slices.Equal(volumes, []string{lab.BystanderVolume}))
	check("the cluster was gone from Rancher before the first machine went", !tooEarly)
	check("every host is off", !slices.ContainsFunc(c.Hosts, (*lab.Host).Up))
	check("Terraform kept what was not targeted", slices.Equal(state, []string{"terraform_data.bystander", "terraform_data.cluster"}))
}

func destroy(run func(command ...string) int, want int) {
	fmt.Println("$ sundown destroy --yes")
	code := run("sundown", "destroy", "--yes")
	if code == exitInterrupted {
		exit(code)
	}
	fmt.Println()
	check(fmt.Sprint("sundown exited with ", want), code == want)
}

func (c labCluster) containers() containers {
	all := containers{}
	for _, h := range c.Hosts {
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
