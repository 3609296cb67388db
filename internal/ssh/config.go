package ssh

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/spec"
)

const (
	maxIncludeDepth = 16
	maxConfigFiles  = 1000
)

// systemConfig is read after the user's own file, and so has the second word.
var systemConfig = "/etc/ssh/ssh_config"

// honoured are the options that are read. The first value wins, except that
// those marked true add up.
var honoured = map[string]bool{
	"hostname": false, "user": false, "port": false, "addressfamily": false, "proxyjump": false,
	"identityfile": true, "certificatefile": true, "identitiesonly": false, "identityagent": false,
	"userknownhostsfile": false, "globalknownhostsfile": false, "hostkeyalias": false, "stricthostkeychecking": false,
}

// refused are the options that would lead elsewhere, or trust another host, if
// they were ignored. Each comes with what to do instead.
var refused = map[string]string{
	"proxycommand":         "give this host a ProxyJump, or `ProxyCommand none`, at the top of ~/.ssh/config; or set ssh.bastion in the spec",
	"canonicalizehostname": "give the host's full name, and set `CanonicalizeHostname no` for it",
	"bindaddress":          "remove it for this host, and choose the source address with a route",
	"bindinterface":        "remove it for this host, and choose the interface with a route",
	"revokedhostkeys":      "mark those keys @revoked in known_hosts, and set `RevokedHostKeys none` for this host",
}

// option is one line of a configuration file.
type option struct {
	keyword string // as written
	args    []string
	file    string
	line    int
}

func (o option) problem(fault, fix string) error {
	return spec.Problem{Code: spec.CodeSSHConfig, Message: fmt.Sprintf("%s:%d: %s %s", o.file, o.line, o.keyword, fault), Fix: fix}
}

// config is what ssh's files say about one target, apart from what the
// target settles itself. They are evaluated here because a refusal must name
// its file and line, also inside Include and Match, which no library reports.
type config struct {
	target  target
	options map[string][]option // by lower-case keyword
	files   int
	dir     string // where a relative Include starts
}

// block is the Host or Match block that a line is in.
type block struct {
	skipped bool
	// doubt is the Match line, if there is no telling whether it applies.
	doubt *option
}

func readConfig(t target) (*config, error) {
	c := &config{target: t, options: map[string][]option{}}
	for _, file := range []string{inHome(".ssh/config"), systemConfig} {
		c.dir = filepath.Dir(file)
		if err := c.read(file, block{}, 0); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *config) read(file string, outer block, depth int) error {
	c.files++
	text, err := readText(file)
	// Like ssh, do without a system file that only root may read.
	if errors.Is(err, fs.ErrNotExist) || file == systemConfig && errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return spec.Problem{Code: spec.CodeSSHConfig, Message: "cannot read the SSH configuration: " + err.Error(), Fix: "make it a readable text file"}
	}
	current := outer
	for i, line := range strings.Split(text, "\n") {
		o, balanced := parseLine(line)
		o.file, o.line = file, i+1
		name := strings.ToLower(o.keyword)
		_, read := honoured[name]
		switch opens := name == "host" || name == "match"; {
		case !opens && (current.skipped || !read && refused[name] == "" && name != "include"):
		case !balanced || len(o.args) == 0:
			err = o.problem("has no value, or an unclosed quote", "correct that line")
		case name == "host":
			current = block{skipped: !matchList(o.args, c.target.Address), doubt: outer.doubt}
		case name == "match":
			current = c.match(o, outer)
		case name == "include":
			err = c.include(o, current, depth)
		default:
			err = c.set(name, o, current)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var (
	linePattern  = regexp.MustCompile(`^\s*(\w+)\s*=?(.*)`)
	wordPattern  = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\\.|[^\s"'])+|["']`)
	quotePattern = regexp.MustCompile(`"([^"]*)"|'([^']*)'|\\([\\"' ])`)
)

func parseLine(line string) (o option, balanced bool) {
	parts := linePattern.FindStringSubmatch(line)
	if parts == nil {
		return o, true
	}
	o.keyword = parts[1]
	for _, word := range wordPattern.FindAllString(parts[2], -1) {
		if word[0] == '#' {
			break
		}
		if word == `"` || word == "'" {
			return o, false
		}
		o.args = append(o.args, quotePattern.ReplaceAllString(word, "$1$2$3"))
	}
	return o, true
}

// match evaluates the criteria that need no command and no second pass.
func (c *config) match(o option, outer block) block {
	subjects := map[string]string{"host": c.host(), "originalhost": c.target.Address, "user": c.user(), "localuser": localUser()}
	result := outer
	for args := o.args; len(args) > 0; {
		criterion, negated := strings.CutPrefix(strings.ToLower(args[0]), "!")
		criterion, value, joined := strings.Cut(criterion, "=")
		args = args[1:]
		if !joined && len(args) > 0 && !slices.Contains([]string{"all", "canonical", "final"}, criterion) {
			value, args = args[0], args[1:]
		}
		subject, known := subjects[criterion]
		if !known && criterion != "all" {
			result.doubt = &o
		} else if holds := !known || matchList(strings.Split(value, ","), subject); holds == negated {
			return block{skipped: true}
		}
	}
	return result
}

func (c *config) include(o option, within block, depth int) error {
	for _, pattern := range o.args {
		if pattern = expandHome(pattern); !filepath.IsAbs(pattern) {
			pattern = filepath.Join(c.dir, pattern)
		}
		files, err := filepath.Glob(pattern)
		if err != nil || strings.Contains(pattern, "${") || strings.Contains(pattern, "%") {
			return o.problem("has a pattern, token or variable that Sundown cannot expand", "name the files with a plain path or a * pattern")
		}
		for _, file := range files {
			if depth == maxIncludeDepth || c.files >= maxConfigFiles {
				return o.problem(fmt.Sprintf("nests deeper than %d, or reads more than %d files", maxIncludeDepth, maxConfigFiles),
					"make sure that no file includes itself")
			}
			if isDir(file) {
				continue
			}
			if err := c.read(file, within, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *config) set(name string, o option, within block) error {
	switch {
	case c.settled(name):
		return nil
	case within.doubt != nil:
		return within.doubt.problem(fmt.Sprintf("has a condition that Sundown cannot evaluate, and may set %s for %s", o.keyword, c.target.Address),
			"use a Host block, or begin the condition with `host PATTERN` so that it leaves this host out")
	case refused[name] != "" && !slices.Contains([]string{"none", "no", "false"}, strings.ToLower(o.args[0])):
		return o.problem(fmt.Sprintf("applies to %s, and Sundown cannot honour it", c.target.Address), refused[name])
	}
	c.options[name] = append(c.options[name], o)
	return nil
}

// settled reports whether the target or an earlier line has decided an option.
func (c *config) settled(name string) bool {
	t, seen := c.target, len(c.options[name]) > 0 && !honoured[name]
	switch name {
	case "proxyjump", "proxycommand":
		return len(t.jumps)+len(c.options["proxyjump"])+len(c.options["proxycommand"]) > 0
	case "user":
		return seen || t.User != ""
	case "port":
		return seen || t.Port != 0
	case "identityfile":
		return t.KeyFile != ""
	case "certificatefile":
		return t.CertFile != ""
	}
	return seen
}

func (c *config) setDefault(name string, args ...string) {
	if len(c.options[name]) == 0 {
		c.options[name] = []option{{args: args}}
	}
}

func (c *config) first(name string) (option, bool) {
	if len(c.options[name]) == 0 {
		return option{}, false
	}
	return c.options[name][0], true
}

func (c *config) value(name string) string {
	if o, ok := c.first(name); ok {
		return o.args[0]
	}
	return ""
}

func (c *config) word(name string) string { return strings.ToLower(c.value(name)) }

func (c *config) is(name string) bool { return c.word(name) == "yes" || c.word(name) == "true" }

func (c *config) host() string {
	name := strings.NewReplacer("%%", "%", "%h", c.target.Address).Replace(cmp.Or(c.value("hostname"), "%h"))
	return strings.Trim(name, "[]")
}

func (c *config) user() string {
	return cmp.Or(c.target.User, c.value("user"), c.target.fallbackUser, localUser())
}
