package ssh

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/prose"
)

// hop is one login on the way to a node, or the login on the node itself.
type hop struct {
	via     *hop
	bastion bool
	alias   string // the name as it was given
	host    string
	port    int
	network string
	from    localEnd
	user    string
	timeout time.Duration
	trust   trust
	proxy   proxyCommand // only a hop without via has one
	tokens  tokens
	// configFile is what a source gives ssh as -F, and dir is where the source's tool runs it.
	configFile, dir string
	// identity has the keys to try. On a bastion that names no key, it has the node's too, and ownIdentity does not.
	identity, ownIdentity identity
}

func (h *hop) address() string { return net.JoinHostPort(h.host, strconv.Itoa(h.port)) }

// key is equal for hops that can share a connection.
func (h *hop) key() string {
	own := fmt.Sprint(h.bastion, h.network, h.from, h.user, "@", h.address(), h.timeout, h.ownIdentity, h.trust)
	if h.proxied() {
		// The command may lead each alias elsewhere.
		own += fmt.Sprint(h.proxy, h.alias, h.dir)
	}
	if h.via == nil {
		return own
	}
	return h.via.key() + "\n" + own
}

func (h *hop) String() string {
	name := h.address()
	if h.bastion {
		name = "bastion " + name
	}
	if h.via != nil {
		name += " (through " + h.via.address() + ")"
	}
	return name
}

// setting names the spec key that sets something for this hop.
func (h *hop) setting(key string) string {
	if h.bastion {
		return "ssh.bastion." + key
	}
	return "ssh." + key
}

// command is the command line with which an OpenSSH program reaches this hop.
func (h *hop) command(program string) string {
	if h.configFile != "" {
		program += " -F " + prose.ShellWord(h.configFile)
	}
	if h.proxied() {
		return fmt.Sprintf("%s -p %d %s", program, h.port, prose.ShellWord(h.user+"@"+h.alias))
	}
	var jumps []string
	for via := h.via; via != nil; via = via.via {
		jumps = slices.Insert(jumps, 0, via.user+"@"+via.address())
	}
	if len(jumps) > 0 {
		program += " -o " + prose.ShellWord("ProxyJump="+strings.Join(jumps, ","))
	}
	if h.port != defaultPort {
		program += " -p " + strconv.Itoa(h.port)
	}
	return program + " " + prose.ShellWord(h.user+"@"+h.host)
}
