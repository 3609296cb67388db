package ssh

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/files"
)

var tokenPattern = regexp.MustCompile(`%.?|\$\{\w+\}|^\$\w+$`)

// expand replaces the %-tokens and ${variables} in one of an option's values.
func (h *hop) expand(o option, value string) (string, error) {
	local, _ := os.Hostname()
	short, _, _ := strings.Cut(local, ".")
	tokens := map[string]string{
		"%%": "%", "%h": h.host, "%n": h.alias, "%p": strconv.Itoa(h.port), "%r": h.user,
		"%d": inHome(""), "%u": localUser(), "%i": strconv.Itoa(os.Getuid()), "%l": local, "%L": short,
	}
	var err error
	expanded := tokenPattern.ReplaceAllStringFunc(value, func(token string) string {
		replacement, ok := tokens[token]
		if token[0] == '$' {
			replacement, ok = os.LookupEnv(strings.Trim(token, "${}"))
		}
		if !ok {
			err = o.problem("uses "+token+", which has no value here", "write the value out")
		}
		return replacement
	})
	return expanded, err
}

// paths returns the file that the spec gives, or else those that an option names.
func (h *hop) paths(cfg *config, name, given string) ([]string, error) {
	if given != "" {
		return []string{given}, nil
	}
	var paths []string
	for _, o := range cfg.options[name] {
		for _, arg := range o.args {
			if strings.EqualFold(arg, "none") {
				continue
			}
			path, err := h.expand(o, arg)
			if err != nil {
				return nil, err
			}
			paths = append(paths, expandHome(path))
		}
	}
	return paths, nil
}

const maxFileSize = 32 << 20

func readText(name string) (string, error) {
	text, err := files.ReadText(name, maxFileSize)
	return string(text), err
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// inHome prefers $HOME. A service may have none, and then the account's is used.
func inHome(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("HOME"), account().HomeDir, "/"), name)
}

func expandHome(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return inHome(rest)
	}
	return name
}

func localUser() string { return cmp.Or(account().Username, os.Getenv("USER")) }

// account is empty for a user id that has no entry, as in many containers.
func account() user.User {
	if current, err := user.Current(); err == nil {
		return *current
	}
	return user.User{}
}
