package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// host is a node as its source has it. What the source does not say is empty.
type host struct {
	// where says how to find it in the source.
	where string
	login
	name, dockerSocket string
	machine            string
	bastion            *login
	// unknown names what only an apply will tell.
	unknown string
}

// login holds secrets: key and cert are the texts themselves.
type login struct {
	address, user, port string
	keyFile, certFile   string
	key, cert           string
}

// Found is the nodes of a source.
type Found struct {
	Nodes []spec.Node
	// Unchecked has a problem for each node that cannot be reached before an apply.
	Unchecked []spec.Problem
}

const fixUnchecked = "run `sundown apply`, which creates the machines, checks them, and only then lets RKE begin"

// resolve turns the hosts into nodes that have passed the same checks as a spec's own.
func (c *cluster) resolve(origin facts.Origin) (Found, error) {
	var found Found
	if c.unknown != "" {
		found.Unchecked = append(found.Unchecked, spec.Problem{Code: spec.CodeNodeUnchecked,
			Message: "no node was checked: " + c.unknown + " is known only after an apply", Fix: fixUnchecked})
	}
	var known []host
	for _, h := range c.hosts {
		if h.unknown == "" {
			known = append(known, h)
			continue
		}
		found.Unchecked = append(found.Unchecked, spec.Problem{Node: cmp.Or(h.name, h.address, h.where), Code: spec.CodeNodeUnchecked,
			Message: "not checked: its " + h.unknown + " is known only after an apply", Fix: fixUnchecked})
	}
	var err error
	if found.Nodes, err = validate(known, c.dir); err != nil {
		return found, err
	}
	for i := range found.Nodes {
		ssh := &found.Nodes[i].SSH
		known[i].refer(origin, &ssh.KeyFile, &ssh.CertFile)
		if b := ssh.Bastion; b != nil {
			known[i].bastion.refer(origin, &b.KeyFile, &b.CertFile)
		}
	}
	return found, nil
}

// validate has the spec's own reader validate the hosts, and make their paths absolute.
func validate(hosts []host, dir string) ([]spec.Node, error) {
	if len(hosts) == 0 {
		return nil, nil
	}
	s := spec.Spec{Name: "source"}
	for _, h := range hosts {
		if h.address == "" {
			return nil, problem("give it one; a machine that was off gets its own from `terraform apply -refresh-only` once it is on",
				"%s: the address is missing", h.where)
		}
		s.Nodes = append(s.Nodes, h.node())
	}
	text, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	s, err = spec.Parse(text, "", dir)
	mistakes, _ := errors.AsType[spec.Errors](err)
	var problems []error
	for _, mistake := range mistakes[:min(len(mistakes), maxProblems)] {
		problems = append(problems, problem(mistake.Fix, "%s", relocate(mistake.Message, hosts)))
	}
	return s.Nodes, errors.Join(problems...)
}

var nodeKey = regexp.MustCompile(`nodes\[(\d+)\](?:\.(?:ssh\.)?)?`)

// relocate makes a message about the spec's nodes point into the source.
func relocate(message string, hosts []host) string {
	return nodeKey.ReplaceAllStringFunc(message, func(key string) string {
		i, _ := strconv.Atoi(nodeKey.FindStringSubmatch(key)[1])
		if strings.HasSuffix(key, ".") {
			return hosts[i].where + ": the "
		}
		return hosts[i].where
	})
}

func (h host) node() spec.Node {
	own := h.hop()
	n := spec.Node{
		Address: own.Address, Name: h.name, DockerSocket: h.dockerSocket,
		SSH: spec.SSH{User: own.User, Port: own.Port, KeyFile: own.KeyFile, CertFile: own.CertFile},
	}
	if h.machine != "" {
		n.Resources = []string{h.machine}
	}
	if h.bastion != nil {
		n.SSH.Bastion = new(h.bastion.hop())
	}
	return n
}

func (l login) hop() spec.Bastion {
	hop := spec.Bastion{Address: l.address, User: l.user, KeyFile: l.keyFile, CertFile: l.certFile}
	if l.port != "" {
		port, _ := strconv.Atoi(l.port)
		hop.Port = cmp.Or(port, -1) // which validate then refuses
	}
	return hop
}

// refer puts references to the inline key and certificate in place of files.
func (l login) refer(origin facts.Origin, keyFile, certFile *string) {
	if l.key != "" {
		*keyFile = facts.Inline{Origin: origin, Item: l.item("key")}.String()
	}
	if l.cert != "" {
		*certFile = facts.Inline{Origin: origin, Item: l.item("cert")}.String()
	}
}

func (l login) item(what string) string {
	return fmt.Sprintf("%s/%s@%s", what, l.user, net.JoinHostPort(l.address, cmp.Or(l.port, "22")))
}
