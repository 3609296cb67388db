package source

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// Planned returns the nodes of the rke_cluster that a plan of origin's folder creates or keeps, and a
// problem for each that cannot be reached before the apply. It finds nothing in a plan without an rke_cluster.
func (r *Reader) Planned(p *tfjson.Plan, origin facts.Origin) (nodes []spec.Node, unchecked []spec.Problem, err error) {
	c, err := fromPlan(p, origin.Resource)
	if err != nil {
		return nil, nil, err
	}
	origin.Planned = true
	c.Origin, c.dir = origin, origin.Path
	r.cacheSecrets(c)
	nodes, err = c.knownNodes()
	return nodes, c.unchecked(), err
}

func fromPlan(p *tfjson.Plan, resource string) (*Cluster, error) {
	block, err := state.PlannedRKE(p, resource)
	if err != nil {
		return nil, err
	}
	c, err := fromRKE(block, block.Text("cluster_yaml"))
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"nodes", "cluster_yaml", "nodes_conf", "bastion_host"} {
		if block.Unknown(name) {
			c.unknown, c.nodes = name+" in "+block.Address, nil
			break
		}
	}
	return c, nil
}

// Folder says how Terraform is run in a source that is a Terraform folder.
func (r *Reader) Folder(origin facts.Origin) spec.Terraform {
	cfg := origin.Terraform
	cfg.Dir = origin.Path
	if cfg.Binary == "" && r.UsesOpenTofu(cfg.Dir) {
		cfg.Binary = "tofu"
	}
	return cfg
}

func (r *Reader) readFolder(ctx context.Context, origin facts.Origin) (*Cluster, error) {
	if origin.Planned {
		p, err := r.PlanRKE(ctx, r.Folder(origin), origin.Resource)
		if err != nil {
			return nil, err
		}
		if p != nil {
			return fromPlan(p, origin.Resource)
		}
	}
	cluster, err := r.ReadFolder(ctx, r.Folder(origin), origin.Resource)
	if err != nil {
		return nil, err
	}
	return fromState(cluster)
}

func readState(f file, resource string) (*Cluster, error) {
	cluster, err := state.ReadCluster(f.text, resource)
	if errors.Is(err, state.ErrNotState) {
		return nil, problem("name the Terraform folder instead, or save its state with `terraform state pull`", "%s: %v", f.jsonErrorPlace(), err)
	} else if err != nil {
		return nil, err
	}
	return fromState(cluster)
}

// fromState takes the best list of nodes that the state has.
func fromState(v state.Cluster) (c *Cluster, err error) {
	c = &Cluster{}
	switch {
	case v.RKE.Address != "":
		// The effective configuration also has the nodes that came from nodes_conf.
		if c, err = fromRKE(v.RKE, cmp.Or(v.RKE.Text("rke_cluster_yaml"), v.RKE.Text("cluster_yaml"))); err != nil {
			return nil, err
		}
	case len(v.Members) > 0:
		for _, m := range v.Members {
			c.nodes = append(c.nodes, node{where: "the node " + cmp.Or(m.Name, cmp.Or(m.Addresses...)), name: m.Name, sshLogin: loginAt(cmp.Or(m.Addresses...))})
		}
	case v.Address != "":
		c.nodes = lists.Map(v.Joined, machineNode)
		if len(v.Contested) > 0 {
			c.Notes = []string{"dependent on another cluster too, and so not treated as nodes: " + few(v.Contested)}
		}
	case v.HasOutput(kubeOneHostsOutput):
		if c, err = fromKubeOneState(v); err != nil {
			return nil, err
		}
	default:
		c.nodes = lists.Map(v.Machines, machineNode)
	}
	c.InState, c.Name = v, cmp.Or(v.Name, c.Name)
	c.Kubeconfig = cmp.Or(v.RKE.Text("kube_config_yaml"), v.RancherKubeconfig, v.Kubeconfig)
	return c, nil
}

// fromRKE lets an rke_cluster's arguments override its YAML, as the provider does.
func fromRKE(block state.Block, text string) (*Cluster, error) {
	config, err := parseRKEConfig("the YAML of "+block.Address, []byte(text))
	if err != nil {
		return nil, err
	}
	if nodes := block.Blocks("nodes"); len(nodes) > 0 {
		config.Nodes = nil
		for _, n := range nodes {
			config.Nodes = append(config.Nodes, blockHost(n))
		}
	}
	for _, bastion := range block.Blocks("bastion_host") {
		config.Bastion = blockHost(bastion)
	}
	for name, into := range map[string]*value{"ssh_key_path": &config.KeyPath, "ssh_cert_path": &config.CertPath} {
		if text := block.Text(name); text != "" {
			*into = value{text: text}
		}
	}
	if block.Flag("ssh_agent_auth") {
		config.Agent = value{text: "true"}
	}
	return config.cluster(block.Address)
}

func blockHost(b state.Block) (h rkeHost) {
	for _, f := range h.fields() {
		*f.value = value{text: b.Text(f.name), unknown: b.Unknown(f.name)}
	}
	return h
}

func machineNode(m facts.Machine) node {
	return node{where: m.Address, resources: []string{m.Address}, sshLogin: loginAt(bestAddress(m.Addresses))}
}

func loginAt(address string) sshLogin { return sshLogin{Bastion: spec.Bastion{Address: address}} }

// bestAddress is the likeliest to be reachable: public IPv4, then private IPv4, then any.
func bestAddress(addresses []string) string {
	if len(addresses) == 0 {
		return ""
	}
	rank := func(text string) int {
		switch ip, _ := netip.ParseAddr(text); {
		case !ip.Is4():
			return 2
		case ip.IsPrivate():
			return 1
		}
		return 0
	}
	return slices.MinFunc(addresses, func(a, b string) int { return rank(a) - rank(b) })
}
