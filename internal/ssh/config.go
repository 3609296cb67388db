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
	answers map[question]answer
}

// lookUp returns the configuration for a host. If it can change while the files do not, an answer from before notBefore will not do.
func (p *Pool) lookUp(ctx context.Context, files *configFiles, q question, notBefore time.Time) (config, error) {
	if len(files.about(q.address)) == 0 {
		return config{}, nil
	}
	cache := &p.configs
	ask := func() (any, error) {
		cache.mu.Lock()
		known, ok := cache.answers[q]
		cache.mu.Unlock()
		if ok && known.stamp == files.stamp && (!files.volatile || !known.at.Before(notBefore)) {
			return known.config, nil
		}
		// Many nodes may wait for the answer about their bastion, so it must outlive the first of them.
		cfg, err := files.ask(p.lifetime, q)
		if err == nil {
			cache.store(q, answer{cfg, files.stamp, time.Now()})
		}
		return cfg, err
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-cache.asking.DoChan(fmt.Sprintf("%#v %x %t", q, files.stamp, notBefore.IsZero()), ask):
		return result.Val.(config), result.Err
	}
}

func (c *configCache) store(q question, a answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answers == nil || len(c.answers) >= maxAnswers {
		c.answers = map[question]answer{}
	}
	c.answers[q] = a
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
	standIn, err := c.writeStandIn()
	if err != nil {
		return nil, fault.New(spec.CodeSSHConfig, "set TMPDIR to a folder that can be written", "cannot hand %s to ssh: %v", userConfig(), err)
	} else if standIn != "" {
		defer os.Remove(standIn)
		args = append(args, "-F", standIn)
	}

	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	printed, err := outputOf(ctx, "", slices.Concat([]string{"ssh"}, args, []string{"--", q.address}), slices.Concat(values(c.lines, "match")...))
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fault.New(spec.CodeSSHConfig, "install OpenSSH's client, or move those settings to the spec's ssh section",
			"%s has settings that only ssh can evaluate, and ssh is not on PATH", c.about(q.address)[0].file)
	} else if err != nil {
		return nil, fault.New(spec.CodeSSHConfig, fmt.Sprintf("correct the SSH configuration until `ssh -G %s` succeeds", prose.ShellWord(q.address)),
			"ssh cannot evaluate its configuration: %s", strings.ReplaceAll(err.Error(), cmp.Or(standIn, userConfig()), userConfig()))
	}
	return parseAnswer(printed), nil
}

// checkPlain keeps a name from becoming shell text in a `Match exec`, which ssh before 9.6 allows.
func (c *configFiles) checkPlain(q question) error {
	usesUser := func(l configLine) bool { return l.keyword == "match" && strings.Contains(l.text, "%r") }
	if q.user != "" && slices.ContainsFunc(c.lines, usesUser) {
		return cmp.Or(checkPlain(q.address), checkPlain(q.user))
	}
	return checkPlain(q.address)
}

// writeStandIn returns a file for `ssh -F`, or "" if ssh finds and reads the user's own. It looks
// in the account's home, whatever $HOME is, and takes a byte order mark for an error.
func (c *configFiles) writeStandIn() (string, error) {
	if userConfig() == filepath.Join(account().HomeDir, ".ssh/config") && systemConfig == usualSystemConfig && !c.recoded {
		return "", nil
	}
	text := c.own
	if _, err := readText(systemConfig); err == nil {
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
