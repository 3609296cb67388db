package ssh

import (
	"os"
	"regexp"
	"strconv"
	"strings"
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
