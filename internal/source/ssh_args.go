package source

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/google/shlex"

	"github.com/sundown/sundown/internal/login"
)

// ignoredOptions are the ssh options that change neither the route nor the login. The spec decides how host keys are checked.
var ignoredOptions = regexp.MustCompile(`^(control|serveralive|connect|gssapi|forward|stricthostkey|userknownhosts|globalknownhosts|checkhostip|` +
	`updatehostkeys|identitiesonly|loglevel|compression|batchmode|tcpkeepalive|preferredauth|passwordauth|kbdinteractive|` +
	`pubkey|hostkeyalgorithms|kexalgorithms|ciphers|macs|ipqos|requesttty|sendenv|addkeystoagent)`)

// sshArgs is a command line of ssh, as far as it says whom to log in to, and how.
type sshArgs struct {
	sshLogin
	forwards bool
	bastion  *sshLogin
}

// parseJump finds the bastion in arguments for ssh. Its error names the option at fault, and never a value.
func parseJump(text string) (*sshLogin, error) {
	args, err := parseSSHArgs(text)
	if err == nil && (args.sshLogin != sshLogin{} || args.forwards) {
		err = errors.New("a login of its own")
	}
	return args.bastion, err
}

func parseSSHArgs(text string) (args sshArgs, err error) {
	words, err := shlex.Split(text)
	if err != nil {
		return args, errors.New("an unclosed quote")
	}
	for ; len(words) > 0 && err == nil; words = words[1:] {
		word := words[0]
		switch {
		case len(word) < 2 || word[0] != '-':
			err = args.destination(word)
		case strings.Trim(word[1:], "46AaCqTtvx") == "":
		case len(word) == 2 && len(words) > 1:
			words = words[1:]
			err = args.flag(word, words[0])
		default:
			err = args.flag(word[:2], word[2:])
		}
	}
	return args, err
}

func (a *sshArgs) flag(flag, value string) error {
	switch flag {
	case "-o":
		at := strings.IndexAny(value+"=", "= \t")
		return a.option(strings.ToLower(value[:at]), strings.TrimLeft(value[at:], "= \t"))
	case "-J":
		return a.option("proxyjump", value)
	case "-W":
		a.forwards = value == "%h:%p" || value == "[%h]:%p"
	case "-i":
		a.KeyFile = value
	case "-l":
		a.User = value
	case "-p":
		a.Port = parsePort(value)
	default:
		return errors.New("the option " + flag)
	}
	return nil
}

func (a *sshArgs) option(name, value string) (err error) {
	var jump sshArgs
	switch {
	case ignoredOptions.MatchString(name), strings.HasPrefix(name, "proxy") && value == "none":
		return nil
	case name == "proxyjump":
		err = jump.destination(value)
	case name == "proxycommand" && value != "":
		jump.sshLogin = parseProxyCommand(value)
	default:
		return errors.New("the option " + name)
	}
	a.bastion = cmp.Or(a.bastion, &jump.sshLogin) // for ssh, the first one wins
	return err
}

// parseProxyCommand takes a plain `ssh -W %h:%p HOST` for a bastion, since all nodes can then share one login on it.
func parseProxyCommand(command string) sshLogin {
	if text, viaSSH := strings.CutPrefix(command, "ssh "); viaSSH && !strings.ContainsAny(strings.NewReplacer("%h:%p", "", "[%h]:%p", "").Replace(text), "%$`|;&<>") {
		if args, err := parseSSHArgs(text); err == nil && args.forwards && args.bastion == nil && args.Address != "" {
			return args.sshLogin
		}
	}
	return sshLogin{proxy: command}
}

func (a *sshArgs) destination(text string) error {
	to, ok := login.Parse(text)
	if !ok || a.Address != "" || strings.Contains(text, ",") {
		return errors.New("a route other than through one jump host")
	}
	a.Address, a.User, a.Port = to.Address, cmp.Or(a.User, to.User), cmp.Or(a.Port, to.Port)
	return nil
}
