package source

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// kubeOneCluster is KubeOne's manifest, with its keys in lower case.
type kubeOneCluster struct {
	Name                        value
	ControlPlane, StaticWorkers struct{ Hosts []kubeOneHost }
	DynamicWorkers              []struct{ Name value }
}

type kubeOneHost struct {
	PublicAddress, PrivateAddress, Hostname value
	Login                                   kubeOneLogin `yaml:",inline"`
}

// kubeOneLogin is YAML for one host in the manifest, and JSON for a group of them in Terraform's output.
type kubeOneLogin struct {
	User        value `yaml:"sshusername" json:"ssh_user"`
	Port        value `yaml:"sshport" json:"ssh_port"`
	KeyFile     value `yaml:"sshprivatekeyfile" json:"ssh_private_key_file"`
	CertFile    value `yaml:"sshcertfile" json:"ssh_cert_file"`
	Bastion     value `yaml:"bastion" json:"bastion"`
	BastionUser value `yaml:"bastionuser" json:"bastion_user"`
	BastionPort value `yaml:"bastionport" json:"bastion_port"`
	BastionKey  value `yaml:"bastionprivatekeyfile" json:"bastion_private_key_file"`
}

func readKubeOne(f file) (*Cluster, error) {
	var config kubeOneCluster
	root, err := parseYAML(f.path, f.text)
	if err == nil {
		err = decodeYAML(f.path, f.text, root, &config)
	}
	if err != nil {
		return nil, err
	}
	if len(config.ControlPlane.Hosts) == 0 {
		return nil, problem("if KubeOne takes them from Terraform, name that folder or the file from `terraform output -json`; else name the cluster's kubeconfig",
			"%s lists no control plane hosts", f.path)
	}
	c, r := &Cluster{ByKubeOne: true}, valueReader{path: f.path}
	if !config.Name.template {
		c.Name = config.Name.text
	}
	for i, h := range slices.Concat(config.ControlPlane.Hosts, config.StaticWorkers.Hosts) {
		where := fmt.Sprintf("host %d of %s", i+1, f.path)
		if line := cmp.Or(h.PublicAddress.line, h.PrivateAddress.line); line > 0 {
			where = fileLine(f.path, line)
		}
		c.nodes = append(c.nodes, r.kubeOneNode(h, where))
	}
	c.noteDynamicWorkers(lists.Map(config.DynamicWorkers, func(w struct{ Name value }) string { return w.Name.text }))
	return c, r.err()
}

// kubeOneNode applies KubeOne's defaults, which no SSH configuration changes.
func (r *valueReader) kubeOneNode(h kubeOneHost, where string) node {
	l, n := h.Login, node{where: where, name: strings.ToLower(r.text("hostname", h.Hostname))}
	if n.Address = r.text("publicAddress", h.PublicAddress); n.Address == "" {
		n.Address = r.text("privateAddress", h.PrivateAddress)
	}
	n.User, n.Port = cmp.Or(r.text("sshUsername", l.User), "root"), kubeOnePort(r.text("sshPort", l.Port))
	n.KeyFile, n.CertFile = r.text("sshPrivateKeyFile", l.KeyFile), r.text("sshCertFile", l.CertFile)
	if address := r.text("bastion", l.Bastion); address != "" {
		n.bastion = &sshLogin{Bastion: spec.Bastion{Address: address, User: cmp.Or(r.text("bastionUser", l.BastionUser), n.User),
			Port: kubeOnePort(r.text("bastionPort", l.BastionPort)), KeyFile: r.text("bastionPrivateKeyFile", l.BastionKey)}}
	}
	return n
}

func kubeOnePort(text string) int {
	if text == "" || text == "0" {
		return 22
	}
	return parsePort(text)
}

func (c *Cluster) noteDynamicWorkers(pools []string) {
	if len(pools) > 0 {
		c.Notes = append(c.Notes, "made by machine-controller, which are in no file and keep running until you delete their MachineDeployments: "+few(pools))
	}
}

// kubeOneHostsOutput is the Terraform output that KubeOne takes its control plane from.
const kubeOneHostsOutput = "kubeone_hosts"

// kubeOneOutputs is what `terraform output -json` prints for KubeOne.
type kubeOneOutputs struct {
	Hosts struct {
		Value struct {
			ControlPlane kubeOneGroup `json:"control_plane"`
		}
	} `json:"kubeone_hosts"`
	Static  struct{ Value map[string]kubeOneGroup } `json:"kubeone_static_workers"`
	Dynamic struct{ Value map[string]struct{} }     `json:"kubeone_workers"`
}

type kubeOneGroup struct {
	kubeOneLogin
	ClusterName value   `json:"cluster_name"`
	Public      []value `json:"public_address"`
	Private     []value `json:"private_address"`
	Hostnames   []value `json:"hostnames"`
}

// hosts pairs the lists by position. As in KubeOne, the public addresses decide how many there are, if there are any.
func (g kubeOneGroup) hosts() []kubeOneHost {
	hosts := make([]kubeOneHost, cmp.Or(len(g.Public), len(g.Private)))
	for i := range hosts {
		at := func(values []value) value { return cmp.Or(values[min(i, len(values)):min(i+1, len(values))]...) }
		hosts[i] = kubeOneHost{PublicAddress: at(g.Public), PrivateAddress: at(g.Private), Hostname: at(g.Hostnames), Login: g.kubeOneLogin}
	}
	return hosts
}

// readKubeOneOutputs leaves out each host for which isGone, given its addresses, reports true.
func readKubeOneOutputs(f file, isGone func(addresses ...string) bool) (*Cluster, error) {
	var outputs kubeOneOutputs
	if json.Unmarshal(f.text, &outputs) != nil {
		return nil, problem("compare it with the output.tf of KubeOne's examples, and save it again with `terraform output -json`",
			"%s: this is not valid JSON, or not the Terraform output that KubeOne reads", f.jsonErrorPlace())
	}
	controlPlane := outputs.Hosts.Value.ControlPlane
	c, r := &Cluster{Name: controlPlane.ClusterName.text, ByKubeOne: true}, valueReader{path: f.path}
	var gone []string
	add := func(name string, group kubeOneGroup) {
		for i, h := range group.hosts() {
			n := r.kubeOneNode(h, fmt.Sprintf("host %d of %s in %s", i+1, name, f.path))
			if isGone(h.PublicAddress.text, h.PrivateAddress.text) {
				gone = append(gone, n.Address)
			} else {
				c.nodes = append(c.nodes, n)
			}
		}
	}
	add("control_plane", controlPlane)
	for _, name := range slices.Sorted(maps.Keys(outputs.Static.Value)) {
		add(name, outputs.Static.Value[name])
	}
	if len(gone) > 0 {
		c.Notes = []string{"in KubeOne's outputs with no machine in the state, and so not treated as nodes: " + few(gone)}
	}
	c.noteDynamicWorkers(slices.Sorted(maps.Keys(outputs.Dynamic.Value)))
	return c, r.err()
}

// fromKubeOneState reads a state's outputs. A targeted destroy can leave a machine's address in them, which another may have by now.
func fromKubeOneState(v state.Cluster) (*Cluster, error) {
	text, err := v.Outputs()
	if err != nil {
		return nil, err
	}
	held := v.HeldAddresses()
	return readKubeOneOutputs(file{path: "the state's outputs", text: text}, func(addresses ...string) bool {
		addresses = lists.Distinct(addresses...)
		return len(held) > 0 && len(addresses) > 0 && !slices.ContainsFunc(addresses, func(address string) bool { return held[address] })
	})
}
