package lab

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sundown/sundown/spec"
)

// ClusterOptions are all optional.
type ClusterOptions struct {
	KubernetesOptions
	MachinesOptions
	NoRancher  bool // the spec then names a kubeconfig
	NoMachines bool
	EtcdOnHost bool // the API server keeps its objects on the first host, and so does not outlast it
}

// A Cluster is everything that a teardown takes apart, with the spec that describes it.
type Cluster struct {
	*Lab
	Hosts      []*Host // the first is the control plane
	Kubernetes *Kubernetes
	Rancher    *Rancher
	Machines   *Machines

	// Spec lists the nodes, logs in as rke, goes through Rancher's proxy and targets module.nodes.
	Spec     spec.Spec
	SpecFile string // sundown.yaml in Dir
	// Env is to be added to the environment of sundown. It holds Rancher's token, a PATH with
	// Terraform and kubectl on it, and a SUNDOWN_HOME inside Dir.
	Env []string
}

// Cluster starts n hosts and makes them a cluster, managed by Rancher, on machines that Terraform made.
func (l *Lab) Cluster(n int, options ClusterOptions) *Cluster {
	l.t.Helper()
	c := &Cluster{Lab: l, Kubernetes: l.newKubernetes(options.Version)}
	if k := c.Kubernetes; options.EtcdOnHost {
		c.Hosts = l.Hosts(n)
		k.startAPIServer(k.startEtcdOn(c.Hosts[0]))
	} else {
		k.startAPIServer(k.startEtcd(k.path("etcd")))
		c.Hosts = l.Hosts(n)
	}
	if !options.NoMachines {
		c.Machines = l.Machines(c.Hosts, options.MachinesOptions)
	}
	c.Kubernetes.join(c.Hosts, options.KubernetesOptions)
	if !options.NoRancher {
		c.Rancher = l.Rancher(c.Kubernetes)
	}
	c.Spec, c.Env = c.describe(), c.environment()
	c.EditSpec(func(*spec.Spec) {})
	return c
}

// EditSpec changes the spec, and writes it to SpecFile.
func (c *Cluster) EditSpec(edit func(*spec.Spec)) {
	c.t.Helper()
	edit(&c.Spec)
	c.SpecFile = c.WriteFile("sundown.yaml", c.YAML(c.Spec))
}

// YAML returns the spec as a person would write it.
func (l *Lab) YAML(s spec.Spec) string {
	l.t.Helper()
	// The spec has only JSON tags, and JSON is YAML.
	data, err := json.Marshal(s)
	l.must(err)
	var document yaml.Node
	l.must(yaml.Unmarshal(data, &document))
	useBlockStyle(&document)
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	l.must(encoder.Encode(&document))
	return text.String()
}

func useBlockStyle(n *yaml.Node) {
	n.Style = 0
	for _, child := range n.Content {
		useBlockStyle(child)
	}
}

func (c *Cluster) describe() spec.Spec {
	s := spec.Spec{Name: ClusterName, SSH: spec.SSH{User: "rke", KeyFile: c.KeyFile, KnownHosts: c.KnownHosts}}
	for _, h := range c.Hosts {
		s.Nodes = append(s.Nodes, spec.Node{Address: h.Address})
	}
	if c.Rancher != nil {
		s.Rancher = &spec.Rancher{URL: c.Rancher.URL, CAFile: c.Rancher.CAFile}
	} else {
		s.Kubernetes = &spec.Kubernetes{Kubeconfig: c.Kubernetes.Kubeconfig}
	}
	if c.Machines != nil {
		s.Terraform = &spec.Terraform{Dir: c.Machines.Dir, Binary: filepath.Base(c.Machines.Binary), Targets: []string{"module.nodes"}}
	}
	return s
}

func (c *Cluster) environment() []string {
	c.t.Helper()
	env := []string{"SUNDOWN_HOME=" + filepath.Join(c.Dir, "home")}
	path := []string{filepath.Dir(c.Kubernetes.program("kubectl")), os.Getenv("PATH")}
	if c.Rancher != nil {
		env = append(env, "RANCHER_TOKEN_KEY="+c.Rancher.Token)
	}
	if c.Machines != nil {
		env = append(env, "CHECKPOINT_DISABLE=1")
		path = append([]string{filepath.Dir(c.Machines.Binary)}, path...)
	}
	return append(env, "PATH="+strings.Join(path, string(filepath.ListSeparator)))
}
