package ssh

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/login"
	"github.com/sundown/sundown/spec"
)

const (
	defaultPort    = 22
	defaultTimeout = 10 * time.Second
	// proxyTimeout leaves a cloud's tunnel time to start its program and open a session.
	proxyTimeout = 30 * time.Second
	maxJumps     = 8
)

// target is what is known of a hop before ~/.ssh/config is read. It wins over that file.
type target struct {
	spec.Bastion
	// fallbackUser is used when neither names a user.
	fallbackUser string
	// jumps come before the target, the nearest to us first.
	jumps []target
	// options are for `ssh -o`. As in ssh, a jump host gets none of its node's.
	options []string
}

// router works out one node's route.
type router struct {
	pool      *Pool
	files     *configFiles
	node      spec.SSH
	notBefore time.Time
}

// route works out how a node is reached. What a `Match exec` said before notBefore is asked again.
func (p *Pool) route(ctx context.Context, access facts.Access, notBefore time.Time) (*hop, error) {
	s := access.SSH
	args, err := p.sshArgs(ctx, s.Bastion)
	if err != nil {
		return nil, err
	}
	files, err := readConfigFiles(args.ConfigFile, args.Dir)
	if err != nil {
		return nil, err
	}
	node := target{Bastion: spec.Bastion{Address: access.Address, User: s.User, Port: s.Port, KeyFile: s.KeyFile, CertFile: s.CertFile}, options: args.Options}
	for _, jump := range args.Jumps {
		jump.KeyFile, jump.CertFile = files.locate(jump.KeyFile), files.locate(jump.CertFile)
		node.jumps = append(node.jumps, target{Bastion: jump})
	}
	if isFromSource(s.Bastion) {
		s.Bastion = nil
	} else if s.Bastion != nil {
		node.jumps = []target{{Bastion: *s.Bastion}}
	}
	return router{p, files, s, notBefore}.resolve(ctx, node, 0)
}

func (r router) resolve(ctx context.Context, t target, depth int) (*hop, error) {
	t.Address = strings.Trim(t.Address, "[]")
	cfg, err := r.lookUp(ctx, &t)
	if err != nil {
		return nil, err
	}
	h := &hop{bastion: depth > 0, alias: t.Address, configFile: r.files.chosen, dir: r.files.dir}
	h.locate(t, cfg)
	jumps, err := h.chooseWay(t, cfg, depth)
	if err != nil {
		return nil, err
	}
	h.timeout = r.node.Timeout.Or(h.usualTimeout(cfg))
	if h.ownIdentity, err = r.chooseIdentity(h, t, cfg); err != nil {
		return nil, err
	}
	if h.identity = h.ownIdentity; h.bastion {
		h.identity = h.ownIdentity.withNodeKey(t, r.node)
	}
	if h.trust = r.chooseTrust(h, cfg); len(jumps) == 0 {
		return h, nil
	}
	last := jumps[len(jumps)-1]
	last.jumps = jumps[:len(jumps)-1]
	if depth == 0 && r.node.Bastion != nil {
		last.fallbackUser = h.user
	}
	h.via, err = r.resolve(ctx, last, depth+1)
	return h, err
}

// lookUp returns the configuration for a target, and gives it its fallback user if that names none.
func (r router) lookUp(ctx context.Context, t *target) (config, error) {
	cfg, err := r.pool.lookUp(ctx, r.files, question{t.Address, t.User, t.Port, t.options}, r.notBefore)
	if err != nil || t.User != "" || t.fallbackUser == "" {
		return cfg, err
	}
	// ssh prints the local user both when it is named and when none is.
	user := cfg.value("user")
	if user != "" && (user != localUser() || slices.Contains(slices.Concat(values(r.files.about(t.Address), "user")...), user)) {
		return cfg, nil
	}
	t.User = t.fallbackUser
	return r.lookUp(ctx, t)
}

func (h *hop) locate(t target, cfg config) {
	h.host = strings.Trim(cmp.Or(cfg.value("hostname"), t.Address), "[]")
	if ip, err := netip.ParseAddr(h.host); err == nil {
		h.host = ip.String()
	} else {
		h.host = strings.ToLower(h.host)
	}
	h.user = cmp.Or(t.User, cfg.value("user"), localUser())
	port, _ := strconv.Atoi(cfg.value("port")) // there is none if ssh was not asked
	h.port = cmp.Or(t.Port, port, defaultPort)
	h.network = cmp.Or(map[string]string{"inet": "tcp4", "inet6": "tcp6"}[cfg.value("addressfamily")], "tcp")
	h.from = localEnd{address: cfg.value("bindaddress"), device: cfg.value("bindinterface")}
	jumps := strings.Split(cfg.value("proxyjump"), ",")
	last, _ := login.Parse(jumps[len(jumps)-1])
	h.tokens = h.tokensOf(cfg, last.Address)
}

// usualTimeout is for a spec that sets none. ConnectTimeout can only lengthen it, since it limits more than the connecting.
func (h *hop) usualTimeout(cfg config) time.Duration {
	seconds, _ := strconv.Atoi(cfg.value("connecttimeout")) // it may be "none"
	if h.proxied() {
		return max(time.Duration(seconds)*time.Second, proxyTimeout)
	}
	return max(time.Duration(seconds)*time.Second, defaultTimeout)
}

func (r router) chooseIdentity(h *hop, t target, cfg config) (identity, error) {
	id := identity{
		keyFiles: []string{t.KeyFile}, certFiles: []string{t.CertFile}, agent: r.chooseAgent(h, cfg),
		identitiesOnly: t.KeyFile != "" || cfg.is("identitiesonly"), useDefaults: t.KeyFile == "" && len(cfg["identityfile"]) == 0,
	}
	var keyErr, certErr error
	if t.KeyFile == "" {
		id.keyFiles, keyErr = h.tokens.paths("IdentityFile", cfg["identityfile"])
	}
	if t.CertFile == "" {
		id.certFiles, certErr = h.tokens.paths("CertificateFile", cfg["certificatefile"])
	}
	id.keyFiles, id.certFiles = lists.Map(id.keyFiles, r.files.locate), lists.Map(id.certFiles, r.files.locate)
	return id, cmp.Or(keyErr, certErr)
}

func (r router) chooseAgent(h *hop, cfg config) string {
	socket := cfg.value("identityagent")
	switch variable, named := strings.CutPrefix(socket, "$"); {
	case socket == "", socket == "SSH_AUTH_SOCK":
		return os.Getenv("SSH_AUTH_SOCK")
	case named:
		return os.Getenv(strings.Trim(variable, "{}"))
	}
	if written, ok := h.tokens.asWritten("IdentityAgent", socket, values(r.files.lines, "identityagent")); ok {
		return cmp.Or(written...)
	}
	return socket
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

func (r router) chooseTrust(h *hop, cfg config) trust {
	t := trust{name: knownhosts.Normalize(h.address()), principal: h.host, acceptNew: r.node.HostKeys == spec.HostKeysAcceptNew}
	if alias := cfg.value("hostkeyalias"); alias != "" {
		t.name, t.principal = alias, alias
	}
	if r.node.HostKeys == "" {
		t.acceptNew = slices.Contains([]string{"accept-new", "false"}, cfg.value("stricthostkeychecking"))
	}
	t.revocations = r.knownHostsFiles(h, cfg, "revokedhostkeys")
	if r.node.KnownHosts != "" {
		t.files = []string{r.node.KnownHosts}
		return t
	}
	own := r.knownHostsFiles(h, cfg, "userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
	if len(own) == 0 {
		own = []string{os.DevNull}
	}
	t.files = slices.Concat(own, r.knownHostsFiles(h, cfg, "globalknownhostsfile", "/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2"))
	t.command = cfg.value("knownhostscommand")
	return t
}

func (r router) knownHostsFiles(h *hop, cfg config, keyword string, usual ...string) []string {
	printed := cfg.value(keyword)
	if len(cfg) == 0 {
		printed = strings.Join(usual, " ")
	}
	if files, ok := h.tokens.asWritten(keyword, printed, append(values(r.files.lines, keyword), usual)); ok {
		return lists.Map(files, r.files.locate)
	}
	return lists.Map(slices.DeleteFunc(strings.Fields(printed), func(file string) bool { return file == "none" }), r.files.locate)
}

// chooseWay returns the hosts to jump through, or sets the hop's proxy. The spec and the source come before the configuration.
func (h *hop) chooseWay(t target, cfg config, depth int) ([]target, error) {
	if len(t.jumps) > 0 {
		return t.jumps, nil
	}
	if command := cfg.value("proxycommand"); command != "" {
		h.proxy = proxyCommand{script: "exec " + command, passesSocket: cfg.is("proxyusefdpass")}
		return nil, nil
	}
	if jump := cfg.value("proxyjump"); jump == "" || jump == "none" {
		return nil, nil
	}
	list, err := h.tokens.expand("ProxyJump", cfg.value("proxyjump"))
	if err != nil {
		return nil, err
	}
	var jumps []target
	for jump := range strings.SplitSeq(list, ",") {
		to, ok := login.Parse(jump)
		if !ok {
			return nil, fault.New(spec.CodeSSHConfig, "write [USER@]HOST[:PORT], with commas between hosts", "the ProxyJump for %s is not a list of hosts", h.alias)
		}
		jumps = append(jumps, target{Bastion: to})
	}
	if depth+len(jumps) > maxJumps {
		return nil, fault.New(spec.CodeSSHConfig, fmt.Sprintf("put `Host %s` with `ProxyJump none` above it", h.alias),
			"the ProxyJump for %s leads in a circle, or through more than %d hosts", h.alias, maxJumps)
	}
	return jumps, nil
}
