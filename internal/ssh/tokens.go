package ssh

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// tokens are the values of ssh_config's %-tokens for one hop. `ssh -G` leaves most of them in what it prints.
type tokens map[string]string

func (h *hop) tokensOf(cfg config, jumpHost string) tokens {
	local, _ := os.Hostname()
	short, _, _ := strings.Cut(local, ".")
	return tokens{
		"%%": "%", "%h": h.host, "%n": h.alias, "%p": strconv.Itoa(h.port), "%r": h.user,
		"%k": cmp.Or(cfg.value("hostkeyalias"), h.alias), "%j": jumpHost, "%C": cfg.value("controlpath"),
		"%d": inHome(""), "%u": localUser(), "%i": strconv.Itoa(os.Getuid()), "%l": local, "%L": short,
	}
}

func (t tokens) with(more tokens) tokens {
	all := maps.Clone(t)
	maps.Copy(all, more)
	return all
}

var (
	tokenPattern    = regexp.MustCompile(`%.?`)
	tokenOrVariable = regexp.MustCompile(`%.?|\$\{\w+\}`)
)

// expand replaces the tokens and ${variables} in an option's value.
func (t tokens) expand(keyword, value string) (expanded string, err error) {
	expanded = tokenOrVariable.ReplaceAllStringFunc(value, func(token string) string {
		replacement, ok := t[token]
		if token[0] == '$' {
			replacement, ok = os.LookupEnv(strings.Trim(token, "${}"))
		}
		if !ok {
			err = noValue(keyword, token)
		}
		return replacement
	})
	return expanded, err
}

// forShell replaces the tokens in a script, and leaves variables to the shell. Quoting the values
// would not do, since a token may stand inside the script's own quotes.
func (t tokens) forShell(keyword, script string) (expanded string, err error) {
	expanded = tokenPattern.ReplaceAllStringFunc(script, func(token string) string {
		switch token {
		case "%%":
		case "%h", "%k", "%n", "%p", "%r":
			err = cmp.Or(err, checkPlain(t[token]))
		default:
			err = cmp.Or(err, noValue(keyword, token))
		}
		return t[token]
	})
	return expanded, err
}

func noValue(keyword, token string) error {
	return fault.New(spec.CodeSSHConfig, "write the value out, or %% for a percent sign", "%s uses %s, which has no value there", keyword, token)
}

// paths expands the names of files.
func (t tokens) paths(keyword string, names []string) ([]string, error) {
	var paths []string
	for _, name := range names {
		if strings.EqualFold(name, "none") {
			continue
		}
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			name = "%d/" + rest
		}
		path, err := t.expand(keyword, name)
		if err != nil {
			return nil, err
		}
		paths = append(paths, expandHome(path))
	}
	return paths, nil
}

// asWritten finds the candidate from which ssh made what it printed for an option, and expands that. What it
// prints will not do: a space in a name looks like one between names, and ~ is the account's home instead of $HOME.
func (t tokens) asWritten(keyword, printed string, candidates [][]string) ([]string, bool) {
	asSSH := t.with(tokens{"%d": strings.TrimSuffix(account().HomeDir, "/")})
	for _, names := range candidates {
		if theirs, _ := asSSH.paths(keyword, names); printed == strings.Join(theirs, " ") || printed == strings.Join(names, " ") {
			paths, err := t.paths(keyword, names)
			return paths, err == nil
		}
	}
	return nil, false
}
