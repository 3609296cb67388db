package ssh

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/spec"
)

const (
	usualSystemConfig = "/etc/ssh/ssh_config"
	maxConfigFiles    = 1000
)

// systemConfig is read after the user's own file, and so has the second word.
var systemConfig = usualSystemConfig

// relevant are the options that bear on where a login goes, with which keys, and which host it trusts.
var relevant = []string{
	"hostname", "user", "port", "addressfamily", "canonicalizehostname", "bindaddress", "bindinterface", "connecttimeout",
	"proxyjump", "proxycommand", "proxyusefdpass", "identityfile", "certificatefile", "identitiesonly", "identityagent",
	"userknownhostsfile", "globalknownhostsfile", "knownhostscommand", "revokedhostkeys", "hostkeyalias", "stricthostkeychecking",
}

// configFiles is an outline of ssh's configuration. What the files mean is left to ssh. The outline
// tells whether it is worth asking about a host, and for how long its answer holds.
type configFiles struct {
	lines []configLine
	// stamp changes with the text of any file.
	stamp [sha256.Size]byte
	// volatile is set if an answer can change although the stamp does not, as with `Match exec`.
	volatile bool
	// chosen is the file that a source names, as with `ssh -F`, in place of the user's and the system's.
	// dir is where relative paths start and commands run. It is empty for this process's own folder.
	chosen, dir string
	// own is the text of the first file, and recoded is set if ssh could not read it as it was saved.
	own     string
	recoded bool

	seen []string
}

// configLine is a line that may bear on a login.
type configLine struct {
	file, keyword, text string
	// hosts are the patterns of the Host block that it is in. Without any, it may apply to every host.
	hosts []string
}

// args is empty for a line that ssh will refuse.
func (l configLine) args() []string {
	args, _ := shlex.Split(l.text)
	return args
}

func userConfig() string { return inHome(".ssh/config") }

// first is the file that has the first word.
func (c *configFiles) first() string { return cmp.Or(c.chosen, userConfig()) }

// locate returns the path of a file as ssh would find it from dir. A reference to a key in a source stays as it is.
func (c *configFiles) locate(name string) string {
	if _, isReference := facts.ParseInline(name); isReference || name == "" {
		return name
	}
	if name = expandHome(name); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.dir, name)
}

func readConfigFiles(chosen, dir string) (*configFiles, error) {
	c := &configFiles{dir: dir}
	if c.chosen = c.locate(chosen); strings.EqualFold(chosen, "none") {
		c.chosen = os.DevNull
	}
	if err := c.read(c.first(), inHome(".ssh"), nil); err != nil || c.chosen != "" {
		return c, err
	}
	return c, c.read(systemConfig, filepath.Dir(systemConfig), nil)
}

var linePattern = regexp.MustCompile(`(?m)^[ \t]*"?(\w+)"?[ \t]*=?(.*)`)

// read adds a file. dir is where a relative Include starts.
func (c *configFiles) read(file, dir string, hosts []string) error {
	c.seen = append(c.seen, file)
	text, err := readText(file)
	// Like ssh, do without a system file that only root may read.
	if file != c.chosen && errors.Is(err, fs.ErrNotExist) || file == systemConfig && errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return fault.New(spec.CodeSSHConfig, "make it a readable text file", "cannot read the SSH configuration: %v", err)
	}
	c.stamp = sha256.Sum256(slices.Concat(c.stamp[:], []byte(file), []byte(text)))
	if file == c.first() {
		saved, _ := files.Read(file, files.MaxSSH) // it has just been read
		c.own, c.recoded = text, !bytes.Equal(saved, []byte(text))
	}
	for _, parts := range linePattern.FindAllStringSubmatch(text, -1) {
		line := configLine{file: file, keyword: strings.ToLower(parts[1]), text: parts[2], hosts: hosts}
		switch {
		case line.keyword == "host":
			hosts = line.args()
		case line.keyword == "match":
			hosts, line.hosts = nil, nil
			if changeableCriterion.MatchString(line.text) {
				c.lines, c.volatile = append(c.lines, line), true
			}
		case line.keyword == "include":
			if err := c.include(line, dir); err != nil {
				return err
			}
		case slices.Contains(relevant, line.keyword):
			c.lines = append(c.lines, line)
			c.volatile = c.volatile || line.keyword == "canonicalizehostname"
		}
	}
	return nil
}

var changeableCriterion = regexp.MustCompile(`(?i)\b(exec|localnetwork)\b`)

func (c *configFiles) include(line configLine, dir string) error {
	for _, pattern := range line.args() {
		pattern = expandHome(pattern)
		followed := !strings.ContainsAny(pattern, "%$~[")
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(dir, pattern)
		}
		found, _ := filepath.Glob(pattern) // only a bracket makes a bad pattern
		for _, file := range found {
			hidden := strings.HasPrefix(filepath.Base(file), ".") && !strings.HasPrefix(filepath.Base(pattern), ".")
			switch {
			case hidden || files.IsDir(file):
			case len(c.seen) >= maxConfigFiles || slices.Contains(c.seen, file):
				followed = false
			default:
				if err := c.read(file, dir, line.hosts); err != nil {
					return err
				}
			}
		}
		if !followed {
			c.lines, c.volatile = append(c.lines, line), true
		}
	}
	return nil
}

// about returns the outline without the lines that cannot apply to a host under the name that it was given.
func (c *configFiles) about(address string) []configLine {
	return slices.DeleteFunc(slices.Clone(c.lines), func(l configLine) bool {
		return len(l.hosts) > 0 && !slices.ContainsFunc(l.hosts, func(pattern string) bool { return match(pattern, address) })
	})
}

// values returns the arguments of each line with a keyword.
func values(lines []configLine, keyword string) (all [][]string) {
	for _, line := range lines {
		if line.keyword == keyword {
			all = append(all, line.args())
		}
	}
	return all
}
