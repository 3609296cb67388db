package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sundown/sundown/spec"
)

const k0sctlGroup = "k0sctl.k0sproject.io/"

// k0sctlCluster is k0sctl's Cluster, with its keys in lower case.
type k0sctlCluster struct {
	Metadata struct{ Name value }
	Spec     struct{ Hosts []yaml.Node }
}

type k0sctlHost struct {
	Role, Hostname   value
	SSH, OpenSSH     *k0sctlSSH
	WinRM, Localhost yaml.Node
}

type k0sctlSSH struct {
	Address, User, Port, KeyPath, ConfigPath value
	Bastion                                  *k0sctlSSH
	Options                                  map[string]value
}

// k0sctlDocuments returns the Clusters in a file, which may also hold k0s's configuration and manifests to apply.
func k0sctlDocuments(f file) (clusters []*yaml.Node, err error) {
	text, err := substitute(f)
	if err != nil {
		return nil, err
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return clusters, nil
		} else if err != nil {
			return nil, yamlProblem(f.path, text, err)
		}
		// An alias may refer to an earlier document, so every one is checked.
		if err := checkShape(f.path, &document); err != nil {
			return nil, err
		}
		if isKind(entries(cmp.Or(document.Content...)), k0sctlGroup, "Cluster") {
			clusters = append(clusters, &document)
		}
	}
}

func readK0sctl(f file) (*Cluster, error) {
	documents, err := k0sctlDocuments(f)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, problem("give each cluster a file of its own, as k0sctl requires", "%s describes %d clusters", f.path, len(documents))
	}
	var config k0sctlCluster
	if err := decodeYAML(f.path, nil, documents[0], &config); err != nil {
		return nil, err
	}
	c, r := &Cluster{}, valueReader{path: f.path}
	if name := config.Metadata.Name; !name.template && !unsetMark.MatchString(name.text) && name.text != "k0s-cluster" { // the default says nothing
		c.Name = name.text
	}
	for _, entry := range config.Spec.Hosts {
		var h k0sctlHost
		if err := entry.Decode(&h); err != nil {
			return nil, yamlProblem(f.path, nil, err)
		}
		c.nodes = append(c.nodes, r.k0sctlNode(h, entry.Line))
	}
	return c, r.err()
}

func (r *valueReader) k0sctlNode(h k0sctlHost, line int) node {
	const byHand = "remove that host with k0sctl, or list the others in the spec, under nodes"
	n := node{where: fileLine(r.path, line)}
	// A plain controller runs no kubelet, so it has no name in Kubernetes.
	if !strings.EqualFold(h.Role.text, "controller") {
		n.name = strings.ToLower(r.text("hostname", h.Hostname))
	}
	switch local := cmp.Or(entries(&h.Localhost)["enabled"], &h.Localhost); {
	case h.WinRM.Kind != 0 && h.WinRM.ShortTag() != "!!null":
		r.fail(line, byHand, "this host is reached by WinRM, and Sundown uses only SSH")
	case isTrue(local.Value):
		r.fail(line, "give the host an ssh section with its address, and run Sundown on another machine",
			"this host is whichever machine k0sctl runs on (localhost), and Sundown uses only SSH")
	case (h.SSH == nil) == (h.OpenSSH == nil):
		r.fail(line, "give it one of the two", "this host needs either an ssh or an openSSH section")
	case h.SSH != nil:
		args := r.k0sctlArgs(*h.SSH)
		n.Bastion = withK0sctlDefaults(args.login)
		if args.jump != nil { // unlike ssh, k0sctl's own client gives it the node's user
			args.jump.User = cmp.Or(args.jump.User, n.User)
		}
		n.bastion, n.sshArgs = args.route(r.k0sctlBastions(*h.SSH)...)
	default:
		args := r.k0sctlArgs(*h.OpenSSH)
		n.Bastion = args.login
		n.bastion, n.sshArgs = args.route(r.k0sctlBastions(*h.OpenSSH)...)
	}
	return n
}

// k0sctlArgs returns a section as the command line of ssh that it stands for.
func (r *valueReader) k0sctlArgs(s k0sctlSSH) sshArgs {
	args := sshArgs{configFile: r.text("configPath", s.ConfigPath), login: spec.Bastion{
		Address: r.text("address", s.Address), User: r.text("user", s.User), Port: parsePort(r.text("port", s.Port)), KeyFile: r.text("keyPath", s.KeyPath),
	}}
	for _, name := range slices.Sorted(maps.Keys(s.Options)) {
		replaced := s.Bastion != nil && strings.HasPrefix(name, "proxy")
		if replaced || ignoredOptions.MatchString(name) {
			continue
		}
		if err := args.option(name, r.text(name, s.Options[name])); err != nil {
			r.fail(s.Options[name].line, "give it one, or take it out", fmt.Sprintf("options has %v", err))
		}
	}
	return args
}

// withK0sctlDefaults is for k0sctl's own SSH client, which logs in as root by default, and lets ~/.ssh/config override port 22.
func withK0sctlDefaults(l spec.Bastion) spec.Bastion {
	l.User = cmp.Or(l.User, "root")
	if l.Port == 22 {
		l.Port = 0
	}
	return l
}

// k0sctlBastions returns the bastions before a host, the nearest to us first.
func (r *valueReader) k0sctlBastions(s k0sctlSSH) []spec.Bastion {
	b := s.Bastion
	if b == nil {
		return nil
	}
	args := r.k0sctlArgs(*b)
	if args.routed || args.needsSSH() {
		r.fail(b.Address.line, "move them to ~/.ssh/config, where both k0sctl and Sundown read them", "this bastion has options that change its route")
	}
	return append(r.k0sctlBastions(*b), withK0sctlDefaults(args.login))
}
