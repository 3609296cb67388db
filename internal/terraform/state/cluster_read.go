package state

import (
	"errors"
	"maps"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// Cluster is what a state says of one cluster. It holds secrets.
type Cluster struct {
	// Address is that of the cluster's resource. It is empty in a state that has only machines.
	Address string
	Name    string
	// RancherID is its id in Rancher, and RancherKubeconfig leads through that server.
	RancherID, RancherKubeconfig string
	// Platform is set for a cluster without SSH. Location and Project find it in its cloud, and Kubeconfig is set if the state has one.
	Platform                      facts.Platform
	Location, Project, Kubeconfig string
	// RKE is its rke_cluster, if it has one.
	RKE Block
	// Members are its nodes, as rancher2_cluster_sync last saw them or as Talos's provider has them.
	Members []facts.Member
	// Machines are all those in the state, and Joined the ones that depend on the cluster.
	Machines, Joined []facts.Machine
	// Contested are the addresses of machines that depend on another cluster as well. They are not Joined.
	Contested []string

	state *State
	// own are the resources that stand for the cluster.
	own []*Instance
	// ofOtherCluster is what depends on another cluster, and so may be that one's.
	ofOtherCluster map[*Instance]bool
}

// ErrNotState is ReadCluster's error for a file that it cannot read.
var ErrNotState = errors.New("this is not a whole Terraform state of version 4")

// ReadCluster reads a state file. Where it holds several clusters, resource must name one.
func ReadCluster(raw []byte, resource string) (Cluster, error) {
	st, err := Parse(raw)
	if err != nil {
		return Cluster{}, ErrNotState
	}
	return st.Cluster(resource)
}

// Cluster reads one cluster. Where the state has several, resource must name one.
func (s *State) Cluster(resource string) (Cluster, error) {
	groups := s.clusterGroups()
	// Beside a cluster of Rancher's, a cloud's is usually the one that Rancher runs in, and so counts only if it is named.
	if len(groups) == 0 || resource != "" {
		groups = append(groups, s.platformClusters()...)
	}
	own, err := chooseCluster(groups, resource, func(group []*Instance) []string {
		return lists.Map(group, func(o *Instance) string { return o.Address })
	})
	if err != nil {
		return Cluster{}, err
	}
	v := Cluster{state: s, own: own, Machines: Machines(s.Instances, s.DataSources)}
	for _, o := range slices.Backward(own) {
		v.add(o)
	}
	v.ofOtherCluster = s.ofOtherCluster(own)
	if len(own) > 0 && own[0].platform() != "" {
		v.addPlatform(own[0])
	}
	joined, reached := map[string]bool{}, Dependents(s.Instances, own)
	for _, o := range lists.Filter(s.Instances, func(o *Instance) bool { return reached[o] && o.IsMachine() }) {
		if joined[o.Address] = !v.ofOtherCluster[o]; v.ofOtherCluster[o] {
			v.Contested = append(v.Contested, o.Address)
		}
	}
	v.Joined = lists.Filter(v.Machines, func(m facts.Machine) bool { return joined[m.Address] })
	return v, nil
}

func (v *Cluster) add(o *Instance) {
	v.Address = o.Address
	if name := o.Attributes.First("name", "cluster_name"); name != "" && name != "local" { // RKE's default says nothing
		v.Name = name
	}
	if o.Type == RKEType {
		v.RKE = Block{Address: o.Address, values: o.Attributes}
		return
	}
	v.RancherID = o.rancherID()
	if text := o.Attributes.First("kube_config"); text != "" {
		v.RancherKubeconfig = text
	}
	for _, n := range (Block{values: o.Attributes}).Blocks("nodes") {
		v.Members = append(v.Members, facts.Member{
			Name: n.values.First("name", "hostname", "requested_hostname"), ProviderID: n.Text("provider_id"),
			Addresses: lists.Distinct(n.values.all("external_ip_address", "ip_address")...),
		})
	}
}

// ofOtherCluster returns what depends on another cluster. One that this cluster was built on, such as
// Rancher's own, does not count. What lies in a module instance with this cluster alone is this one's.
func (s *State) ofOtherCluster(own []*Instance) map[*Instance]bool {
	if len(own) == 0 {
		return nil
	}
	others := lists.Filter(s.Instances, func(c *Instance) bool {
		// Dependencies name blocks, so they cannot tell the instances of one apart.
		sibling := slices.ContainsFunc(own, func(o *Instance) bool { return o.Block == c.Block })
		beneath := slices.ContainsFunc(own, func(o *Instance) bool { return o.dependsOn(c) })
		return c.IsCluster() && !slices.Contains(own, c) && (sibling || !beneath)
	})
	found, home := Dependents(s.Instances, others), address.Address{Modules: own[0].Addr.Modules}
	if !slices.ContainsFunc(others, func(c *Instance) bool { return home.Covers(c.Addr) }) {
		maps.DeleteFunc(found, func(o *Instance, _ bool) bool { return home.Covers(o.Addr) })
	}
	return found
}

// Targets are addresses for a spec, each as short as it can be without covering more.
type Targets struct {
	// Own cover the cluster and its machines.
	Own []string
	// Along is what Terraform would take along with them, and holds no data or ends with the cluster anyway.
	Along []string
	// Keep is what it would take along too, although it may hold data or be another cluster's.
	Keep []string
	// Others counts the resources that are not concerned.
	Others int
}

// Targets chooses the targets that destroy the cluster and the machines at these addresses.
func (v Cluster) Targets(machines []string) Targets {
	all := v.state.Instances
	own := slices.Clone(v.own)
	for _, m := range machines {
		own = append(own, v.state.ByKey[Key{Address: m}])
	}
	t := Targets{Own: shortestAddresses(all, own)}
	targets, _ := address.ParseAll(t.Own...) // they come from parsed addresses
	sel := Select(Scope{Scope: address.Scope{Targets: targets}}, v.state)

	reached := Dependents(all, sel.ToDestroy())
	for _, o := range sel.KeptDependents() {
		delete(reached, o)
	}
	along := lists.Filter(all, func(o *Instance) bool { return reached[o] && !sel.Destroys(o) })
	risky := lists.Filter(along, func(o *Instance) bool {
		return o.IsCluster() || !o.holdsNoData(address.Address{}) && !o.InCluster() && !o.InRancher()
	})
	kept := Dependents(along, lists.Filter(risky, func(o *Instance) bool { return o.IsMachine() || o.IsCluster() }))
	maps.Copy(kept, v.ofOtherCluster)
	for _, o := range risky {
		kept[o] = true
	}
	// Naming a target would override what a kept resource needs of it.
	for _, o := range along {
		kept[o] = kept[o] || !o.InCluster() && !o.InRancher() && slices.ContainsFunc(risky, func(d *Instance) bool { return d.dependsOn(o) })
	}
	t.Along = shortestAddresses(all, lists.Filter(along, func(o *Instance) bool { return !kept[o] }))
	t.Keep = shortestAddresses(all, lists.Filter(along, func(o *Instance) bool { return kept[o] }))
	t.Others = len(all) - len(sel.ToDestroy()) - len(along)
	return t
}

// MachineResources returns the resources that hold machines, for a person to choose from.
func (v Cluster) MachineResources() []string {
	return lists.Distinct(lists.Map(lists.Filter(v.state.Instances, (*Instance).IsMachine), (*Instance).Resource)...)
}

// shortestAddresses names each chosen instance by the widest module or resource around it that holds no other.
func shortestAddresses(all, chosen []*Instance) []string {
	isChosen, mixed := map[string]bool{}, map[string]bool{}
	for _, o := range chosen {
		isChosen[o.Address] = true
	}
	for _, o := range lists.Filter(all, func(o *Instance) bool { return !isChosen[o.Address] }) {
		for _, name := range o.Addr.Enclosing() {
			mixed[name] = true
		}
	}
	var names []string
	for _, o := range chosen {
		around := o.Addr.Enclosing()
		names = append(names, around[slices.IndexFunc(around, func(name string) bool { return !mixed[name] })])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Settings is what a root module's files say of how it is run.
type Settings struct {
	// Workspace is empty for the default one.
	Workspace string
	// Unset are the required variables that nothing gives a value, and VarFiles the files that might.
	Unset, VarFiles []string
	// RancherURL and RancherCAFile are set where the rancher2 provider has them written out.
	RancherURL, RancherCAFile string
}
