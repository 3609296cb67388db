package ssh

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/google/shlex"
	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// askKnownHosts returns the host's lines from its KnownHostsCommand. Like ssh, a login asks twice: without
// a key, to choose the kind of key, and then with the key that the host has shown.
func (h *hop) askKnownHosts(ctx context.Context, key ssh.PublicKey) (records, error) {
	const keyword = "KnownHostsCommand"
	if h.trust.command == "" {
		return nil, nil
	}
	argv, err := shlex.Split(h.trust.command)
	if err != nil || len(argv) == 0 {
		return nil, fault.New(spec.CodeSSHConfig, "correct it in the SSH configuration", "the %s for %s has an unclosed quote", keyword, h)
	}
	known := tokens{"%H": h.trust.name, "%I": "ORDER", "%t": "NONE", "%f": "NONE", "%K": "NONE"}
	if key != nil {
		known["%I"], known["%t"], known["%f"], known["%K"] = "HOSTNAME", key.Type(), fingerprint(key), base64.StdEncoding.EncodeToString(key.Marshal())
	}
	known = h.tokens.with(known)
	// No shell runs it, but the command may itself be `sh -c`.
	if strings.Contains(h.trust.command, "%r") {
		if err := checkPlain(h.user); err != nil {
			return nil, err
		}
	}
	for i := 1; i < len(argv); i++ {
		if argv[i], err = known.expand(keyword, argv[i]); err != nil {
			return nil, err
		}
	}
	printed, err := outputOf(ctx, h.dir, argv, []string{h.trust.command})
	if err != nil {
		return nil, fault.New(spec.CodeSSHConfig, "make the command work without a prompt, or set ssh.knownHosts",
			"the %s for %s failed: %v", keyword, h, err)
	}
	// As in ssh, only files speak for a host without its port.
	return slices.DeleteFunc(h.trust.parse(keyword, printed), func(r record) bool { return r.marker == portlessKey }), nil
}
