package ssh

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/login"
	"github.com/sundown/sundown/spec"
)

const (
	defaultPort    = 22
	defaultTimeout = 10 * time.Second
	maxJumps       = 8
)

// target is what is known of a hop before ~/.ssh/config is read. It wins over that file.
type target struct {
	spec.Bastion
	// fallbackUser is used when neither names a user.
	fallbackUser string
	// jumps come before the target, the nearest to us first.
	jumps []target
}

// route works out how a node is reached.
func route(access facts.Access) (*hop, error) {
	s := access.SSH
	node := target{Bastion: spec.Bastion{Address: access.Address, User: s.User, Port: s.Port, KeyFile: s.KeyFile, CertFile: s.CertFile}}
	if s.Bastion != nil {
		node.jumps = []target{{Bastion: *s.Bastion}}
	}
	return resolve(node, s, 0)
}

func resolve(t target, s spec.SSH, depth int) (*hop, error) {
	t.Address = strings.Trim(t.Address, "[]")
	cfg, err := readConfig(t)
	if err != nil {
		return nil, err
	}
	h := &hop{bastion: depth > 0, alias: t.Address, timeout: s.Timeout.Or(defaultTimeout)}
	if err := h.locate(t, cfg); err != nil {
		return nil, err
	}
	if h.ownIdentity, err = h.chooseIdentity(t, cfg); err != nil {
		return nil, err
	}
	if h.identity = h.ownIdentity; h.bastion {
		h.identity = h.ownIdentity.withNodeKey(t, s)
	}
	if h.trust, err = h.chooseTrust(s, cfg); err != nil {
		return nil, err
	}
	jumps, err := h.chooseJumps(t, cfg, depth)
	if err != nil || len(jumps) == 0 {
		return h, err
	}
	last := jumps[len(jumps)-1]
	last.jumps = jumps[:len(jumps)-1]
	if depth == 0 && s.Bastion != nil {
		last.fallbackUser = h.user
	}
	h.via, err = resolve(last, s, depth+1)
	return h, err
}

func (h *hop) locate(t target, cfg *config) error {
	h.host, h.user = cfg.host(), cfg.user()
	if ip, err := netip.ParseAddr(h.host); err == nil {
		h.host = ip.String()
	} else {
		h.host = strings.ToLower(h.host)
	}
	h.port = cmp.Or(t.Port, defaultPort)
	if option, ok := cfg.first("port"); ok {
		port, err := net.LookupPort("tcp", option.args[0])
		if err != nil || port == 0 {
			return option.problem("is not a port", "give a number from 1 to 65535")
		}
		h.port = port
	}
	h.network = cmp.Or(map[string]string{"inet": "tcp4", "inet6": "tcp6"}[cfg.word("addressfamily")], "tcp")
	return nil
}

func (h *hop) chooseIdentity(t target, cfg *config) (identity, error) {
	id := identity{agent: os.Getenv("SSH_AUTH_SOCK"), identitiesOnly: t.KeyFile != "" || cfg.is("identitiesonly")}
	var err error
	if id.keyFiles, err = h.paths(cfg, "identityfile", t.KeyFile); err != nil {
		return id, err
	}
	if id.certFiles, err = h.paths(cfg, "certificatefile", t.CertFile); err != nil {
		return id, err
	}
	id.useDefaults = t.KeyFile == "" && len(cfg.options["identityfile"]) == 0
	if option, ok := cfg.first("identityagent"); ok && option.args[0] != "SSH_AUTH_SOCK" {
		sockets, err := h.paths(cfg, "identityagent", "")
		id.agent = cmp.Or(sockets...)
		return id, err
	}
	return id, nil
}

// withNodeKey adds the node's key and certificate, where a bastion names none of its own.
func (id identity) withNodeKey(bastion target, node spec.SSH) identity {
	if bastion.KeyFile == "" && node.KeyFile != "" {
		id.keyFiles = append(slices.Clone(id.keyFiles), node.KeyFile)
	}
	if bastion.KeyFile == "" && bastion.CertFile == "" && node.CertFile != "" {
		id.certFiles = append(slices.Clone(id.certFiles), node.CertFile)
	}
	return id
}

func (h *hop) chooseTrust(s spec.SSH, cfg *config) (trust, error) {
	t := trust{name: knownhosts.Normalize(h.address()), principal: h.host, acceptNew: s.HostKeys == spec.HostKeysAcceptNew}
	if alias := cfg.word("hostkeyalias"); alias != "" {
		t.name, t.principal = alias, alias
	}
	if s.HostKeys == "" {
		t.acceptNew = slices.Contains([]string{"accept-new", "no", "off", "false"}, cfg.word("stricthostkeychecking"))
	}
	if s.KnownHosts != "" {
		t.files = []string{s.KnownHosts}
		return t, nil
	}
	cfg.setDefault("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
	cfg.setDefault("globalknownhostsfile", "/etc/ssh/ssh_known_hosts")
	own, err := h.paths(cfg, "userknownhostsfile", "")
	if err != nil {
		return t, err
	}
	if len(own) == 0 {
		own = []string{os.DevNull}
	}
	global, err := h.paths(cfg, "globalknownhostsfile", "")
	t.files = slices.Concat(own, global)
	return t, err
}

func (h *hop) chooseJumps(t target, cfg *config, depth int) ([]target, error) {
	option, ok := cfg.first("proxyjump")
	if !ok || cfg.word("proxyjump") == "none" {
		return t.jumps, nil
	}
	if depth >= maxJumps {
		return nil, option.problem(fmt.Sprintf("leads in a circle, or through more than %d hosts", maxJumps),
			fmt.Sprintf("put `Host %s` with `ProxyJump none` above it", h.alias))
	}
	list, err := h.expand(option, strings.Join(option.args, ""))
	if err != nil {
		return nil, err
	}
	var jumps []target
	for jump := range strings.SplitSeq(list, ",") {
		to, ok := login.Parse(jump)
		if !ok || len(jumps) == maxJumps {
			return nil, option.problem(fmt.Sprintf("is not a list of up to %d hosts", maxJumps), "write [USER@]HOST[:PORT], with commas between hosts")
		}
		jumps = append(jumps, target{Bastion: to})
	}
	return jumps, nil
}
