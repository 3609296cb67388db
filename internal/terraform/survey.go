package terraform

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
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
	Members []facts.Member
	// Machines are all those in the state, and Joined the ones that depend on the cluster.
	Machines, Joined []facts.Machine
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
func SurveyFolder(ctx context.Context, cfg spec.Terraform, resource string) (v Survey, err error) {
	m, err := locate(cfg, spec.CodeTerraformFailed, quiet)
	if err != nil {
		return Survey{}, err
	}
	err = m.hold(ctx, visit, func(st *state) (err error) {
		v, err = st.survey(resource)
		return err
	})
	return v, err
}

func (s *state) survey(resource string) (Survey, error) {
	own, err := chooseCluster(s.clusterGroups(), resource, func(group []*object) []string {
		return lists.Map(group, func(o *object) string { return o.address })
	})
	if err != nil {
		return Survey{}, err
	}
	v := Survey{state: s, own: own, Machines: machines(s.objects, s.sources)}
	for _, o := range slices.Backward(own) {
		v.learn(o)
	}
	v.rivalled = s.rivalled(own)
	joined, reached := map[string]bool{}, dependents(s.objects, own)
	for _, o := range lists.Filter(s.objects, func(o *object) bool { return reached[o] && o.isMachine() }) {
		if joined[o.address] = !v.rivalled[o]; v.rivalled[o] {
			v.Contested = append(v.Contested, o.address)
		}
	}
	v.Joined = lists.Filter(v.Machines, func(m facts.Machine) bool { return joined[m.Address] })
	return v, nil
}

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
		v.Members = append(v.Members, facts.Member{
			Name: n.values.first("name", "hostname", "requested_hostname"), ProviderID: n.Text("provider_id"),
			Addresses: lists.Distinct(n.values.all("external_ip_address", "ip_address")...),
		})
	}
}

// rivalled returns what depends on another cluster. One that this cluster was built on, such as
// Rancher's own, does not count. What lies in a module instance with this cluster alone is this one's.
func (s *state) rivalled(own []*object) map[*object]bool {
	if len(own) == 0 {
		return nil
	}
	rivals := lists.Filter(s.objects, func(c *object) bool {
		// Dependencies name blocks, so they cannot tell the instances of one apart.
		sibling := slices.ContainsFunc(own, func(o *object) bool { return o.block == c.block })
		beneath := slices.ContainsFunc(own, func(o *object) bool { return o.dependsOn(c) })
		return c.isCluster() && !slices.Contains(own, c) && (sibling || !beneath)
	})
	found, home := dependents(s.objects, rivals), address.Address{Modules: own[0].addr.Modules}
	if !slices.ContainsFunc(rivals, func(c *object) bool { return home.Covers(c.addr) }) {
		maps.DeleteFunc(found, func(o *object, _ bool) bool { return home.Covers(o.addr) })
	}
	return found
}
