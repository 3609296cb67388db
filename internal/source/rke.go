package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/spec"
)

// rkeSocket is RKE's default. RKE needs Docker, and with no socket named a host that lacks it would pass as clean.
const rkeSocket = "/var/run/docker.sock"

// rkeCluster is RKE's configuration: YAML in cluster.yml, and JSON in its state.
type rkeCluster struct {
	Name     value     `yaml:"cluster_name" json:"clusterName"`
	Nodes    []rkeHost `yaml:"nodes" json:"nodes"`
	Bastion  rkeHost   `yaml:"bastion_host" json:"bastionHost"`
	KeyPath  value     `yaml:"ssh_key_path" json:"sshKeyPath"`
	CertPath value     `yaml:"ssh_cert_path" json:"sshCertPath"`
	Agent    value     `yaml:"ssh_agent_auth" json:"sshAgentAuth"`
}

type rkeHost struct {
	Address      value `yaml:"address" json:"address"`
	Port         value `yaml:"port" json:"port"`
	User         value `yaml:"user" json:"user"`
	Hostname     value `yaml:"hostname_override" json:"hostnameOverride"`
	DockerSocket value `yaml:"docker_socket" json:"dockerSocket"`
	Key          value `yaml:"ssh_key" json:"sshKey"`
	KeyPath      value `yaml:"ssh_key_path" json:"sshKeyPath"`
	Cert         value `yaml:"ssh_cert" json:"sshCert"`
	CertPath     value `yaml:"ssh_cert_path" json:"sshCertPath"`
}

func readRKEConfig(f file) (*Cluster, error) {
	config, err := parseRKEConfig(f.path, f.text)
	if err != nil {
		return nil, err
	}
	return config.cluster(f.path)
}

func parseRKEConfig(name string, text []byte) (config rkeCluster, err error) {
	root, err := parseYAML(name, text)
	if err != nil {
		return config, err
	}
	err = decodeYAML(name, text, root, &config)
	return config, err
}

type rkeStateSection struct {
	Config       rkeCluster                         `json:"rkeConfig"`
	Certificates map[string]struct{ Config string } `json:"certificatesBundle"`
}

// readRKEState takes the nodes of both the desired and the current state: after a failed `rke up`, either may have been installed.
func readRKEState(f file) (*Cluster, error) {
	var state struct{ DesiredState, CurrentState rkeStateSection }
	if err := json.Unmarshal(f.text, &state); err != nil {
		return nil, problem("name the cluster.yml beside it instead", "%s: this is not a whole RKE state", f.jsonErrorPlace())
	}
	desired, desiredErr := state.DesiredState.Config.cluster(f.path)
	current, currentErr := state.CurrentState.Config.cluster(f.path)
	if err := errors.Join(desiredErr, currentErr); err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for _, h := range desired.nodes {
		listed[h.Address] = true
	}
	desired.nodes = append(desired.nodes, slices.DeleteFunc(current.nodes, func(h node) bool { return listed[h.Address] })...)
	desired.Name = cmp.Or(desired.Name, current.Name)
	const admin = "kube-admin"
	desired.Kubeconfig = cmp.Or(state.CurrentState.Certificates[admin].Config, state.DesiredState.Certificates[admin].Config)
	return desired, nil
}

// cluster applies RKE's rules of inheritance, and none of its defaults, which the spec supplies.
func (r rkeCluster) cluster(name string) (*Cluster, error) {
	if err := r.checkTemplates(name); err != nil {
		return nil, err
	}
	c := &Cluster{}
	if !r.Name.template && r.Name.text != "local" {
		c.Name = r.Name.text
	}
	var bastion *sshLogin
	if r.Bastion.Address.text != "" {
		bastion = new(r.login(r.Bastion))
	}
	for i, n := range r.Nodes {
		socket := cmp.Or(n.DockerSocket.text, rkeSocket)
		h := node{where: fmt.Sprintf("node %d of %s", i+1, name), sshLogin: r.login(n), bastion: bastion, dockerSocket: socket}
		if line := cmp.Or(n.Address.line, n.User.line, n.Hostname.line); line > 0 {
			h.where = fileLine(name, line)
		}
		if n.Hostname.text != n.Address.text {
			h.name = strings.ToLower(n.Hostname.text)
		}
		if h.unknown = n.unknown(); h.unknown == "" && r.Bastion.unknown() != "" {
			h.unknown = "bastion's " + r.Bastion.unknown()
		}
		c.nodes = append(c.nodes, h)
	}
	return c, nil
}

func (r rkeCluster) login(h rkeHost) sshLogin {
	l := sshLogin{Bastion: spec.Bastion{Address: h.Address.text, User: h.User.text, Port: parsePort(h.Port.text)}}
	// With ssh_agent_auth, RKE reads no key: a generated file names one all the same.
	if isTrue(r.Agent.text) {
		return l
	}
	if l.key = h.Key.text; l.key == "" {
		l.KeyFile = cmp.Or(h.KeyPath.text, r.KeyPath.text)
	}
	if l.cert = h.Cert.text; l.cert == "" {
		l.CertFile = cmp.Or(h.CertPath.text, r.CertPath.text)
	}
	return l
}

// unknown names a value that only an apply will tell. It ignores keys and their paths, which the provider also plans as unknown when they are not set.
func (h rkeHost) unknown() string {
	switch {
	case h.Address.unknown:
		return "address"
	case h.User.unknown:
		return "user"
	case h.Port.unknown:
		return "port"
	}
	return ""
}

// fields names each value as cluster.yml and Terraform do.
func (h *rkeHost) fields() []field {
	return []field{
		{"address", &h.Address}, {"port", &h.Port}, {"user", &h.User}, {"hostname_override", &h.Hostname}, {"docker_socket", &h.DockerSocket},
		{"ssh_key", &h.Key}, {"ssh_key_path", &h.KeyPath}, {"ssh_cert", &h.Cert}, {"ssh_cert_path", &h.CertPath},
	}
}

type field struct {
	name string
	*value
}

func (r rkeCluster) checkTemplates(name string) error {
	fields := append(r.Bastion.fields(), field{"ssh_key_path", &r.KeyPath}, field{"ssh_cert_path", &r.CertPath}, field{"ssh_agent_auth", &r.Agent})
	for _, n := range r.Nodes {
		fields = append(fields, n.fields()...)
	}
	var problems []error
	for _, f := range fields {
		if f.template && len(problems) < maxProblems {
			problems = append(problems, templated(fileLine(name, f.line), f.name))
		}
	}
	return errors.Join(problems...)
}
