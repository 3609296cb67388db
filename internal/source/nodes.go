package source

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// node is a node as its source describes it. What the source does not say is empty.
type node struct {
	// where says how to find it in the source.
	where string
	sshLogin
	// A node has at most one of bastion and sshArgs.
	bastion            *sshLogin
	sshArgs            *facts.SSHArgs
	name, dockerSocket string
	resources          []string
	// unknown names the value that is known only after an apply.
	unknown string
}

// sshLogin is the login on a node or a bastion. Its key and cert are secrets: the texts themselves.
type sshLogin struct {
	spec.Bastion
	key, cert string
}

// parsePort returns 0 for no port, and -1, which validation refuses, for text that is not a port.
func parsePort(text string) int {
	if port, _ := strconv.Atoi(text); port != 0 || text == "" {
		return port
	}
	return -1
}

func (n node) spec() spec.Node {
	login := spec.SSH{User: n.User, Port: n.Port, KeyFile: n.KeyFile, CertFile: n.CertFile}
	if n.bastion != nil {
		login.Bastion = new(n.bastion.Bastion)
	}
	return spec.Node{Address: n.Address, Name: n.name, SSH: login, DockerSocket: n.dockerSocket, Resources: n.resources}
}

// Listed returns the nodes as the source lists them, without validating them.
func (c *Cluster) Listed() []spec.Node { return lists.Map(c.nodes, node.spec) }

// Nodes returns the validated nodes, and a problem if there are none or if one is not known yet.
func (c *Cluster) Nodes() ([]spec.Node, error) {
	if c.Format == Kubeconfig {
		return nil, problem("remove nodesFrom, and name the file in kubernetes.kubeconfig: the API server knows the nodes",
			"%s is a kubeconfig, which lists no nodes", c.Origin.Path)
	}
	nodes, err := c.knownNodes()
	for _, unchecked := range c.unchecked() {
		err = errors.Join(err, unchecked)
	}
	if err == nil && len(nodes) == 0 {
		err = fault.New(spec.CodeNoNodes, "check that it is the right one, or list the hosts in the spec, under nodes",
			"%s names no node of a cluster", c.Origin.Path)
	}
	return nodes, err
}

// unchecked returns a problem for each node that cannot be reached before an apply.
func (c *Cluster) unchecked() (problems []spec.Problem) {
	const fix = "run `sundown apply`, which creates the machines, checks them, and only then lets RKE begin"
	if c.unknown != "" {
		problems = append(problems, spec.Problem{Code: spec.CodeNodeUnchecked,
			Message: "no node was checked: " + c.unknown + " is known only after an apply", Fix: fix})
	}
	for _, n := range c.nodes {
		if n.unknown != "" {
			problems = append(problems, spec.Problem{Node: cmp.Or(n.name, n.Address, n.where), Code: spec.CodeNodeUnchecked,
				Message: "not checked: its " + n.unknown + " is known only after an apply", Fix: fix})
		}
	}
	return problems
}

// knownNodes returns the other nodes, once they have passed the same checks as the nodes of a spec.
func (c *Cluster) knownNodes() ([]spec.Node, error) {
	known := lists.Filter(c.nodes, func(n node) bool { return n.unknown == "" })
	for _, n := range known {
		if n.Address == "" {
			return nil, problem("give it one; a machine that was off gets its own from `terraform apply -refresh-only` once it is on",
				"%s: the address is missing", n.where)
		}
	}
	nodes := lists.Map(known, node.spec)
	if err := c.resolve(nodes, known); err != nil {
		return nil, err
	}
	for i, n := range known {
		login := &nodes[i].SSH
		n.referToSecrets(c.Origin, &login.KeyFile, &login.CertFile)
		if b := login.Bastion; b != nil {
			n.bastion.referToSecrets(c.Origin, &b.KeyFile, &b.CertFile)
		} else if n.sshArgs != nil {
			login.Bastion = &spec.Bastion{Address: facts.Inline{Origin: c.Origin, Item: n.proxyItem()}.String()}
			if err := c.checkJumps(n); err != nil {
				return nil, err
			}
		}
	}
	return nodes, nil
}

// resolve validates the nodes and makes their paths absolute. places are the same nodes, as the source has them.
func (c *Cluster) resolve(nodes []spec.Node, places []node) error {
	mistakes, _ := errors.AsType[spec.Errors](spec.ResolveNodes(nodes, c.dir))
	return errors.Join(lists.Map(mistakes[:min(len(mistakes), maxProblems)], func(mistake spec.Error) error {
		return problem(mistake.Fix, "%s", pointIntoSource(mistake.Message, places))
	})...)
}

// checkJumps holds each jump host to the rules for a bastion.
func (c *Cluster) checkJumps(n node) error {
	for _, jump := range n.sshArgs.Jumps {
		if err := c.resolve([]spec.Node{{Address: n.Address, SSH: spec.SSH{Bastion: &jump}}}, []node{n}); err != nil {
			return err
		}
	}
	return nil
}

var nodeKey = regexp.MustCompile(`nodes\[(\d+)\](?:\.(?:ssh\.)?)?`)

// pointIntoSource replaces each nodes[i] in a message by the place of that node in the source.
func pointIntoSource(message string, nodes []node) string {
	return nodeKey.ReplaceAllStringFunc(message, func(key string) string {
		i, _ := strconv.Atoi(nodeKey.FindStringSubmatch(key)[1])
		if strings.HasSuffix(key, ".") {
			return nodes[i].where + ": the "
		}
		return nodes[i].where
	})
}
