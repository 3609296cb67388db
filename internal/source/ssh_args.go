package source

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/google/shlex"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/login"
	"github.com/sundown/sundown/spec"
)

// ignoredOptions are the ssh options that change neither the route nor the login. The spec decides how host keys are checked.
var ignoredOptions = regexp.MustCompile(`^(control|serveralive|connect|gssapi|forward|stricthostkey|userknownhosts|globalknownhosts|checkhostip|` +
	`updatehostkeys|identitiesonly|loglevel|compression|batchmode|tcpkeepalive|preferredauth|passwordauth|kbdinteractive|` +
	`pubkey|hostkeyalgorithms|kexalgorithms|ciphers|macs|ipqos|requesttty|sendenv|addkeystoagent)`)

// flagOptions are the options that ssh's flags stand for.
var flagOptions = map[string]string{
	"-B": "bindinterface", "-b": "bindaddress", "-c": "ciphers", "-i": "identityfile", "-J": "proxyjump",
	"-l": "user", "-m": "macs", "-p": "port", "-S": "controlpath",
}

// sshArgs is a command line of ssh. The login and a single jump host are understood here, and the rest is left to ssh.
type sshArgs struct {
	login    spec.Bastion
	forwards bool
	// routed is set by a ProxyJump or a ProxyCommand, which is either jump or one of options.
	routed     bool
	jump       *spec.Bastion
	configFile string
	options    []string
}

// addLogin fills in what is still unset: for ssh, the first value wins.
func (a *sshArgs) addLogin(more spec.Bastion) {
	l := a.login
	a.login = spec.Bastion{Address: cmp.Or(l.Address, more.Address), User: cmp.Or(l.User, more.User), Port: cmp.Or(l.Port, more.Port),
		KeyFile: cmp.Or(l.KeyFile, more.KeyFile), CertFile: cmp.Or(l.CertFile, more.CertFile)}
}

func (a *sshArgs) needsSSH() bool { return a.configFile != "" || len(a.options) > 0 }

// route returns either the one bastion that says it all, or what a login must read from the source, or neither.
// bastions are for arguments that name no route.
func (a *sshArgs) route(bastions ...spec.Bastion) (*sshLogin, *facts.SSHArgs) {
	if a.jump != nil {
		bastions = []spec.Bastion{*a.jump}
	} else if a.routed {
		bastions = nil
	}
	// ssh gives a jump host the local user, where a spec's bastion would get the node's.
	switch localUser := a.jump != nil && a.jump.User == ""; {
	case a.needsSSH(), localUser, len(bastions) > 1:
		return nil, &facts.SSHArgs{ConfigFile: a.configFile, Options: a.options, Jumps: bastions}
	case len(bastions) == 1:
		return &sshLogin{Bastion: bastions[0]}, nil
	}
	return nil, nil
}

// addOptions takes the arguments that a tool puts before the destination. Its error names the option at fault, and never a value.
func (a *sshArgs) addOptions(text string) error {
	hosts, err := a.parse(text)
	if err == nil && (len(hosts) > 0 || a.forwards) {
		return errors.New("a destination of its own")
	}
	return err
}

// parse returns the words that are no options.
func (a *sshArgs) parse(text string) (operands []string, err error) {
	words, err := shlex.Split(text)
	if err != nil {
		return nil, errors.New("an unclosed quote")
	}
	for ; len(words) > 0 && err == nil; words = words[1:] {
		// Flags without a value may come first in a word, as in -qW.
		switch flag := "-" + strings.TrimLeft(strings.TrimPrefix(words[0], "-"), "46AaCgKkqTtvXxY"); {
		case !strings.HasPrefix(words[0], "-"):
			operands = append(operands, words[0])
		case flag == "-":
		case len(flag) == 2 && len(words) > 1:
			words = words[1:]
			err = a.flag(flag, words[0])
		default:
			err = a.flag(flag[:2], flag[2:])
		}
	}
	return operands, err
}

func (a *sshArgs) flag(flag, value string) error {
	switch {
	case flag == "-o":
		at := strings.IndexAny(value+"=", "= \t")
		return a.option(strings.ToLower(value[:at]), strings.TrimLeft(value[at:], "= \t"))
	case flagOptions[flag] != "":
		return a.option(flagOptions[flag], value)
	case flag == "-F" && value != "":
		a.configFile = value
	case flag == "-W" && (value == "%h:%p" || value == "[%h]:%p"):
		a.forwards = true
	default:
		return errors.New("the option " + flag)
	}
	return nil
}

func (a *sshArgs) option(name, value string) error {
	isRoute := name == "proxyjump" || name == "proxycommand"
	switch plain := strings.Trim(value, `"`); {
	case ignoredOptions.MatchString(name), isRoute && a.routed:
	case value == "":
		return errors.New("the option " + name + " without a value")
	case name == "user":
		a.addLogin(spec.Bastion{User: plain})
	case name == "port":
		a.addLogin(spec.Bastion{Port: parsePort(plain)})
	case name == "identityfile" && !hasTokens(plain):
		a.addLogin(spec.Bastion{KeyFile: plain})
	case name == "certificatefile" && !hasTokens(plain):
		a.addLogin(spec.Bastion{CertFile: plain})
	default:
		if isRoute {
			a.routed, a.jump = true, singleJump(name, value)
		}
		if !isRoute || a.jump == nil {
			a.options = append(a.options, name+"="+value)
		}
	}
	return nil
}

func hasTokens(text string) bool { return strings.ContainsAny(text, "%$") }

// singleJump also takes a plain `ssh -W %h:%p HOST` for a jump host, since all nodes can then share one login on it.
func singleJump(name, value string) *spec.Bastion {
	var args sshArgs
	hosts := []string{value}
	if name == "proxycommand" {
		text, viaSSH := strings.CutPrefix(value, "ssh ")
		if !viaSSH || strings.ContainsAny(strings.NewReplacer("%h:%p", "", "[%h]:%p", "").Replace(text), "%$`|;&<>") {
			return nil
		}
		var err error
		if hosts, err = args.parse(text); err != nil || !args.forwards || args.routed || args.needsSSH() {
			return nil
		}
	}
	if len(hosts) != 1 || strings.EqualFold(hosts[0], "none") || strings.Contains(hosts[0], ",") || hasTokens(hosts[0]) {
		return nil
	}
	to, ok := login.Parse(hosts[0])
	if !ok {
		return nil
	}
	args.addLogin(to)
	return &args.login
}
