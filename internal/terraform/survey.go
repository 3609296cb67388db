package terraform

import (
	"context"
	"errors"
	"slices"

	"github.com/gofrs/flock"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// Survey is what a state says of one cluster. It holds secrets.
type Survey struct {
	// Address is that of the cluster's resource. It is empty in a state that has only machines.
	Address string
	Name    string
	// RancherID is its id in Rancher, and RancherKubeconfig leads through that server.
	RancherID, RancherKubeconfig string
	// RKE is its rke_cluster, if it has one.
	RKE Block
	// Members are its nodes, as rancher2_cluster_sync last saw them.
	Members []plan.Member
	// Machines are all those in the state, and Joined the ones that depend on the cluster.
	Machines, Joined []plan.Machine
	// Contested are the addresses of machines that depend on another cluster as well. They are not Joined.
	Contested []string

	state *state
	// own are the resources that stand for the cluster.
	own []*object
	// rivalled is what depends on another cluster, and so may be that one's.
	rivalled map[*object]bool
}

// ErrNotState is SurveyState's error for a file that it cannot read.
var ErrNotState = errors.New("this is not a whole Terraform state of version 4")

// SurveyState reads a state file. Where it holds several clusters, resource must name one.
func SurveyState(raw []byte, resource string) (Survey, error) {
	st, err := parseState(raw)
	if err != nil {
		return Survey{}, ErrNotState
	}
	return st.survey(resource)
}

// SurveyFolder is SurveyState for the state of a root module, in whatever backend.
func SurveyFolder(ctx context.Context, cfg spec.Terraform, resource string) (_ Survey, err error) {
	m, err := locate(cfg, spec.CodeTerraformFailed, quiet)
	if err != nil {
		return Survey{}, err
	}
	if m.private, err = visit(ctx, m.home.dir); err != nil {
		return Survey{}, err
	}
	defer func() { err = errors.Join(err, m.private.release()) }()
	st, err := m.open(ctx)
	if err != nil {
		return Survey{}, err
	}
	return st.survey(resource)
}

// visit is claim for a call that only reads the state, and so need not wait for a plan to end.
func visit(ctx context.Context, dir string) (*private, error) {
	base, err := privateBase()
	if err != nil {
		return nil, err
	}
	p := &private{locks: []*flock.Flock{folderLock(dir)}} // never taken
	return p, await(ctx, quiet, func() (string, error) { return p.create(base, "visit-"+privatePrefix(dir)) })
}

func (s *state) survey(resource string) (Survey, error) {
	own, err := chooseCluster(s.clusterGroups(), resource)
	if err != nil {
		return Survey{}, err
	}
	v := Survey{state: s, own: own, Machines: machines(s.objects, s.sources)}
	for _, o := range slices.Backward(own) {
		v.learn(o)
	}
	v.rivalled = s.rivalled(own)
	joined, reached := map[string]bool{}, dependents(s.objects, own)
	for _, o := range filter(s.objects, func(o *object) bool { return reached[o] && o.isMachine() }) {
		if joined[o.address] = !v.rivalled[o]; v.rivalled[o] {
			v.Contested = append(v.Contested, o.address)
		}
	}
	v.Joined = slices.DeleteFunc(slices.Clone(v.Machines), func(m plan.Machine) bool { return !joined[m.Address] })
	return v, nil
}

const (
	rkeType  = "rke_cluster"
	syncType = "rancher2_cluster_sync"
)

func (v *Survey) learn(o *object) {
	v.Address = o.address
	if name := o.attrs.first("name", "cluster_name"); name != "" && name != "local" { // RKE's default says nothing
		v.Name = name
	}
	if o.kind == rkeType {
		v.RKE = Block{Address: o.address, values: o.attrs}
		return
	}
	v.RancherID = o.rancherID()
	if text := o.attrs.first("kube_config"); text != "" {
		v.RancherKubeconfig = text
	}
	for _, n := range (Block{values: o.attrs}).Blocks("nodes") {
		v.Members = append(v.Members, plan.Member{
			Name: n.values.first("name", "hostname", "requested_hostname"), ProviderID: n.Text("provider_id"),
			Addresses: distinct(n.values.all("external_ip_address", "ip_address")),
		})
	}
}

func (o *object) rancherID() string {
	if o.kind == syncType {
		return o.attrs.first("cluster_id", "id")
	}
	return o.attrs.first(clusterTypes[o.kind].rancherID)
}

// clusterGroups puts together the resources that stand for one cluster: an
// rke_cluster, its import into Rancher, and what waits for it there.
func (s *state) clusterGroups() [][]*object {
	var groups [][]*object
	at := map[string]int{}
	for _, kind := range []string{rkeType, "rancher2_cluster", "rancher2_cluster_v2", syncType} {
		for _, o := range filter(s.objects, func(o *object) bool { return o.kind == kind && o.deposed == "" }) {
			marks := distinct([]string{o.rancherID(), o.authority()})
			group := len(groups)
			if i := slices.IndexFunc(marks, func(mark string) bool { _, seen := at[mark]; return seen }); i >= 0 {
				group = at[marks[i]]
			} else {
				groups = append(groups, nil)
			}
			groups[group] = append(groups[group], o)
			for _, mark := range marks {
				at[mark] = group
			}
		}
	}
	return groups
}

func chooseCluster(groups [][]*object, resource string) ([]*object, error) {
	var names []string
	for _, group := range groups {
		if resource == "" && len(groups) == 1 || slices.Contains(addresses(group), resource) {
			return group, nil
		}
		names = append(names, group[0].address)
	}
	switch {
	case resource != "":
		fix := "Check the address after the #."
		if len(names) > 0 {
			fix += " There is " + few(names) + "."
		}
		return nil, problem(spec.CodeNoNodes, fix, "Terraform has no cluster %s", resource)
	case len(names) > 1:
		return nil, problem(spec.CodeAmbiguous, "Name one after the path, as in "+prose.ShellWord("PATH#"+names[0])+".",
			"Terraform has %d clusters: %s", len(names), few(names))
	}
	return nil, nil
}
