package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sundown/sundown/spec"
)

// The groups that hold a cluster's nodes. In Kubespray's, a host's name is also its name in Kubernetes.
var (
	kubesprayGroups = []string{"k8s_cluster", "k8s-cluster", "kube_control_plane", "kube-master", "kube_node", "kube-node"}
	clusterGroups   = append([]string{"k3s_cluster", "rke2_cluster"}, kubesprayGroups...)
	// auxiliaryGroups count only beside one of the others.
	auxiliaryGroups = []string{"etcd", "calico_rr", "calico-rr"}
)

const bastionName = "bastion"

func readInventory(ctx context.Context, f file, dir string) (*Cluster, error) {
	inv, err := readInventoryFiles(f)
	if err != nil {
		return nil, err
	}
	settings, err := readSettings(dir)
	if err != nil {
		return nil, err
	}
	l, err := inv.list(ctx, dir)
	if err != nil {
		return nil, err
	}
	r := &inventoryReader{listing: l, files: inv, settings: settings, reported: map[string]bool{}}
	c := &Cluster{}
	nodes, others := r.splitHosts()
	named := l.members(kubesprayGroups...)
	var bastions []spec.Bastion
	if names := slices.Sorted(maps.Keys(r.bastions())); len(names) > 0 && len(named) > 0 {
		bastions = append(bastions, r.login(names[0]))
	}
	for _, name := range nodes {
		args := r.sshArgs(name)
		h := node{where: fmt.Sprintf("the host %q in %s", name, f.path), sshLogin: sshLogin{Bastion: args.login}}
		h.bastion, h.sshArgs = args.route(bastions...)
		if named[name] {
			h.name = strings.ToLower(name)
		}
		c.nodes = append(c.nodes, h)
	}
	if len(others) > 0 {
		c.Notes = []string{"in the inventory, but not treated as nodes: " + few(others)}
	}
	return c, errors.Join(r.problems...)
}

// members returns the hosts of the groups and of their children.
func (l listing) members(groups ...string) map[string]bool {
	hosts, seen := map[string]bool{}, map[string]bool{}
	for queue := slices.Clone(groups); len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !seen[name] {
			seen[name], queue = true, append(queue, l.groups[name].Children...)
			for _, host := range l.groups[name].Hosts {
				hosts[host] = true
			}
		}
	}
	return hosts
}

func (l listing) bastions() map[string]bool {
	hosts := l.members(bastionName)
	if l.members("all")[bastionName] {
		hosts[bastionName] = true
	}
	return hosts
}

// inventoryReader looks only at the variables that say how a host is reached. No password is among them.
type inventoryReader struct {
	listing
	files    inventoryFiles
	settings map[string]setting
	problems []error
	reported map[string]bool
}

// splitHosts separates the nodes from the other hosts.
func (r *inventoryReader) splitHosts() (nodes, others []string) {
	all, bastions := r.members("all"), r.bastions()
	chosen := all
	if len(r.members(clusterGroups...)) > 0 {
		chosen = r.members(slices.Concat(clusterGroups, auxiliaryGroups)...)
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if chosen[name] && !bastions[name] && r.overSSH(name) {
			nodes = append(nodes, name)
		} else {
			others = append(others, name)
		}
	}
	return nodes, others
}

func (r *inventoryReader) overSSH(host string) bool {
	connection := r.text(host, "ansible_connection")
	return connection == "" && host != "localhost" || connection == "smart" || strings.Contains(connection, "ssh") || strings.HasSuffix(connection, "paramiko")
}

// login prefers the older ansible_ssh_* variables, as Ansible does.
func (r *inventoryReader) login(host string) spec.Bastion {
	return spec.Bastion{
		Address: cmp.Or(r.text(host, "ansible_ssh_host", "ansible_host"), host),
		User:    r.text(host, "ansible_ssh_user", "ansible_user"),
		Port:    parsePort(r.text(host, "ansible_ssh_port", "ansible_port")),
		KeyFile: r.text(host, "ansible_ssh_private_key_file", "ansible_private_key_file"),
	}
}

var sshArgsVars = []string{"ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args"}

// sshArgs returns the command line that Ansible gives ssh for a host. Its login comes after ssh_args, and before the others.
func (r *inventoryReader) sshArgs(host string) (args sshArgs) {
	login := r.login(host)
	for _, name := range sshArgsVars {
		text, where := r.text(host, name), ""
		if r.vars[host][name] == nil {
			text, where = r.settings[name].value, r.settings[name].where
		}
		if err := args.addOptions(text); err != nil {
			r.failOnce(name+text, func() error {
				return problem("take it out, or write it as -o NAME=VALUE",
					"%s: %s has %v, which Sundown does not support", cmp.Or(where, r.files.find(host, name, "")), name, err)
			})
			args.forwards = false
		}
		args.addLogin(login)
	}
	return args
}

// text returns the first of the variables that the host has.
func (r *inventoryReader) text(host string, names ...string) string {
	for _, name := range names {
		raw := r.vars[host][name]
		var wrapped struct {
			Vault  string          `json:"__ansible_vault"`
			Unsafe json.RawMessage `json:"__ansible_unsafe"`
		}
		if json.Unmarshal(raw, &wrapped) == nil && wrapped.Unsafe != nil {
			raw = wrapped.Unsafe
		}
		var v value
		_ = v.UnmarshalJSON(raw) // it takes anything
		switch {
		case wrapped.Vault != "":
			r.failOnce(name+wrapped.Vault, func() error {
				return problem("write the value out, or list the hosts under nodes",
					"%s: %s is encrypted with Ansible Vault, and its value is not guessed", r.files.find(host, name, "!vault"), name)
			})
			return ""
		case strings.Contains(v.text, "{{") || strings.Contains(v.text, "{%"):
			r.failOnce(name+v.text, func() error { return templated(r.files.find(host, name, v.text, ">", "|"), name) })
			return ""
		case v.text != "":
			return v.text
		}
	}
	return ""
}

// failOnce records a problem once, however many hosts inherit it.
func (r *inventoryReader) failOnce(key string, describe func() error) {
	if !r.reported[key] && len(r.problems) < maxProblems {
		r.reported[key], r.problems = true, append(r.problems, describe())
	}
}
