package ssh

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

const (
	// askTimeout leaves time for a `Match exec` that fetches a certificate.
	askTimeout = time.Minute
	// maxAnswers bounds the memory of a worker that runs for months.
	maxAnswers = 8192
	// noKeyFile is given to ssh so that it does not list its default keys as if the configuration named them.
	noKeyFile = "/dev/null/no-key"
)

// config is what `ssh -G` prints for one host: the values of each option, by its lower-case keyword.
type config map[string][]string

func (c config) value(keyword string) string { return cmp.Or(c[keyword]...) }

func (c config) is(keyword string) bool { return c.value(keyword) == "yes" }

// question is what ssh is told on its command line. The user and the port may be left to the configuration.
type question struct {
	address, user string
	port          int
	options       []string
}

type answer struct {
	config config
	stamp  [sha256.Size]byte
	at     time.Time
}

// configCache remembers ssh's answers, so that a host costs one process, and not one for each step.
type configCache struct {
	asking  singleflight.Group
	mu      sync.Mutex
	answers map[string]answer
}

// lookUp returns the configuration for a host. If it can change while the files do not, an answer from before notBefore will not do.
func (p *Pool) lookUp(ctx context.Context, files *configFiles, q question, notBefore time.Time) (config, error) {
	if len(q.options) == 0 && len(files.about(q.address)) == 0 {
		return config{}, nil
	}
	cache, key := &p.configs, fmt.Sprintf("%#v %q %q", q, files.chosen, files.dir)
	ask := func() (any, error) {
		cache.mu.Lock()
		known, ok := cache.answers[key]
		cache.mu.Unlock()
		if ok && known.stamp == files.stamp && (!files.volatile || !known.at.Before(notBefore)) {
			return known.config, nil
		}
		// Many nodes may wait for the answer about their bastion, so it must outlive the first of them.
		cfg, err := files.ask(p.lifetime, q)
		if err == nil {
			cache.store(key, answer{cfg, files.stamp, time.Now()})
		}
		return cfg, err
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-cache.asking.DoChan(fmt.Sprintf("%s %x %t", key, files.stamp, notBefore.IsZero()), ask):
		return result.Val.(config), result.Err
	}
}

func (c *configCache) store(key string, a answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answers == nil || len(c.answers) >= maxAnswers {
		c.answers = map[string]answer{}
	}
	c.answers[key] = a
}

// ask runs `ssh -G`, which evaluates the configuration and connects to nothing.
func (c *configFiles) ask(ctx context.Context, q question) (config, error) {
	if err := c.checkPlain(q); err != nil {
		return nil, err
	}
	// How %C is computed depends on the version, and ControlPath is printed with it filled in.
	args := []string{"-G", "-T", "-o", "ControlPath=%C", "-o", "IdentityFile=" + noKeyFile}
	if q.user != "" {
		args = append(args, "-l", q.user)
	}
	if q.port != 0 {
		args = append(args, "-p", strconv.Itoa(q.port))
	}
	for _, option := range q.options {
		args = append(args, "-o", option)
	}
	standIn, err := c.writeStandIn()
	if err != nil {
		return nil, fault.New(spec.CodeSSHConfig, "set TMPDIR to a folder that can be written", "cannot hand %s to ssh: %v", c.first(), err)
	} else if standIn != "" {
		defer os.Remove(standIn)
	}
	if file := cmp.Or(standIn, c.chosen); file != "" {
		args = append(args, "-F", file)
	}

	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	commands := append(slices.Concat(values(c.lines, "match")...), q.options...)
	printed, err := outputOf(ctx, c.dir, slices.Concat([]string{"ssh"}, args, []string{"--", q.address}), commands)
	if err != nil {
		return nil, c.cannotAsk(q, err, standIn)
	}
	return parseAnswer(printed), nil
}

func (c *configFiles) cannotAsk(q question, err error, standIn string) error {
	where, command := "the nodes' source", "ssh -G "
	if lines := c.about(q.address); len(lines) > 0 {
		where = lines[0].file
	}
	if errors.Is(err, exec.ErrNotFound) {
		return fault.New(spec.CodeSSHConfig, "install OpenSSH's client, or move those settings to the spec's ssh section",
			"%s has settings that only ssh can evaluate, and ssh is not on PATH", where)
	}
	if c.chosen != "" {
		command += "-F " + prose.ShellWord(c.chosen) + " "
	}
	fix := fmt.Sprintf("correct the SSH configuration until `%s` succeeds", command+prose.ShellWord(q.address))
	if len(q.options) > 0 {
		fix += ", also with the options that the nodes' source gives ssh"
	}
	return fault.New(spec.CodeSSHConfig, fix, "ssh cannot evaluate its configuration: %s", strings.ReplaceAll(err.Error(), cmp.Or(standIn, c.first()), c.first()))
}

// checkPlain keeps a name from becoming shell text in a `Match exec`, which ssh before 9.6 allows.
func (c *configFiles) checkPlain(q question) error {
	usesUser := func(l configLine) bool { return l.keyword == "match" && strings.Contains(l.text, "%r") }
	if q.user != "" && slices.ContainsFunc(c.lines, usesUser) {
		return cmp.Or(checkPlain(q.address), checkPlain(q.user))
	}
	return checkPlain(q.address)
}

// writeStandIn returns a file for `ssh -F`, or "" if ssh finds and reads the first file itself. It looks
// in the account's home, whatever $HOME is, and takes a byte order mark for an error.
func (c *configFiles) writeStandIn() (string, error) {
	found := c.chosen != "" || userConfig() == filepath.Join(account().HomeDir, ".ssh/config") && systemConfig == usualSystemConfig
	if found && !c.recoded {
		return "", nil
	}
	text := c.own
	if _, err := readText(systemConfig); err == nil && c.chosen == "" {
		text += "\nMatch all\nInclude \"" + systemConfig + "\"\n"
	}
	return writeTemp("sundown-ssh-config-", []byte(text))
}

func parseAnswer(printed string) config {
	cfg := config{}
	for line := range strings.SplitSeq(printed, "\n") {
		keyword, value, _ := strings.Cut(line, " ")
		if value != noKeyFile && (keyword == "controlpath" || slices.Contains(relevant, keyword)) {
			cfg[keyword] = append(cfg[keyword], strings.Clone(value))
		}
	}
	return cfg
}
