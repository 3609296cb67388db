package source

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/terraform"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// Planned returns the nodes of the rke_cluster that a plan of origin's folder
// makes or keeps. It finds nothing in a plan without one.
func Planned(p *tfjson.Plan, origin facts.Origin) (Found, error) {
	origin.Planned = true
	c, err := fromPlan(p, origin)
	if err != nil {
		return Found{}, err
	}
	recent.keep(origin, c)
	return c.resolve(origin)
}

func fromPlan(p *tfjson.Plan, origin facts.Origin) (*cluster, error) {
	block, err := state.PlannedRKE(p, origin.Resource)
	if err != nil {
		return nil, err
	}
	c, err := fromRKE(block, block.Text("cluster_yaml"))
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"nodes", "cluster_yaml", "nodes_conf", "bastion_host"} {
		if block.Unknown(name) {
			c.unknown, c.hosts = name+" in "+block.Address, nil
			break
		}
	}
	c.dir = origin.Path
	return c, nil
}

func folderOf(origin facts.Origin) spec.Terraform {
	cfg := origin.Terraform
	cfg.Dir = origin.Path
	if cfg.Binary == "" && terraform.InitialisedByOpenTofu(cfg.Dir) {
		cfg.Binary = "tofu"
	}
	return cfg
}

func readFolder(ctx context.Context, origin facts.Origin) (*cluster, error) {
	if origin.Planned {
		p, err := terraform.PlanRKE(ctx, folderOf(origin), origin.Resource)
		if err != nil {
			return nil, err
		}
		if p != nil {
			return fromPlan(p, origin)
		}
	}
	survey, err := terraform.SurveyFolder(ctx, folderOf(origin), origin.Resource)
	if err != nil {
		return nil, err
	}
	c, err := fromSurvey(survey)
	if err == nil {
		c.dir = origin.Path
	}
	return c, err
}

func readState(f file, resource string) (*cluster, error) {
	survey, err := state.SurveyState(f.text, resource)
	if errors.Is(err, state.ErrNotState) {
		return nil, problem("name the Terraform folder instead, or save its state with `terraform state pull`", "%s: %v", f.jsonFault(), err)
	} else if err != nil {
		return nil, err
	}
	return fromSurvey(survey)
}

// fromSurvey takes the best list of nodes that the state has.
func fromSurvey(v state.Survey) (c *cluster, err error) {
	c = &cluster{}
	switch {
	case v.RKE.Address != "":
		// The effective configuration also has the nodes that came from nodes_conf.
		if c, err = fromRKE(v.RKE, cmp.Or(v.RKE.Text("rke_cluster_yaml"), v.RKE.Text("cluster_yaml"))); err != nil {
			return nil, err
		}
	case len(v.Members) > 0:
		for _, m := range v.Members {
			c.hosts = append(c.hosts, host{where: "the node " + m.Name, name: m.Name, login: login{address: cmp.Or(m.Addresses...)}})
		}
	case v.Address != "":
		c.hosts = machineHosts(v.Joined)
		if len(v.Contested) > 0 {
			c.notes = []string{"tied to another cluster as well, and so not taken for nodes: " + few(v.Contested)}
		}
	default:
		c.hosts = machineHosts(v.Machines)
	}
	c.survey, c.name = v, cmp.Or(v.Name, c.name)
	c.kubeconfig = cmp.Or(v.RKE.Text("kube_config_yaml"), v.RancherKubeconfig)
	return c, nil
}

// fromRKE lays an rke_cluster's arguments over its YAML, as the provider does.
func fromRKE(block state.Block, text string) (*cluster, error) {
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

func machineHosts(machines []facts.Machine) []host {
	var hosts []host
	for _, m := range machines {
		hosts = append(hosts, host{where: m.Address, machine: m.Address, login: login{address: bestAddress(m.Addresses)}})
	}
	return hosts
}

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
