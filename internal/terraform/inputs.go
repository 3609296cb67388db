package terraform

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/secret"
)

// configuration is a digest of all that Terraform reads from disk and from the shell: the modules'
// code, the variables' values, and the files that the code names. It holds no path, so it is the same
// in any copy of the folder. Secrets are left out, for the reasons that revision gives.
func (m *module) configuration() string {
	var code bytes.Buffer
	given := m.writeVariables(&code)
	var t traffic
	t.addModule(evaluator{module: m, given: given, dir: m.home.dir}, "")
	for _, dir := range t.dirs {
		for _, file := range configFiles(dir) {
			fmt.Fprintf(&code, "%s\n", bytes.Join(m.config.words(file), []byte{0}))
		}
	}
	m.writeFiles(&code, t)
	return fmt.Sprintf("%.6x", sha256.Sum256(code.Bytes()))
}

// reconfigured returns the configuration's digest if that is not the approved one, and else "". It is for use
// after the plan, and reads the files again, since they may have changed while this call waited or planned.
func (m *module) reconfigured(approved string) string {
	fresh := *m
	fresh.config = newConfig(m.home)
	if now := fresh.configuration(); approved != "" && now != approved {
		return now
	}
	return ""
}

// writeVariables writes the values that are no secret, and returns them all.
func (m *module) writeVariables(to *bytes.Buffer) map[string][]any {
	args, _ := m.args.merged(m.ordinary) // no plan can be made if they disagree
	given, final := m.config.assigned(m.variableOptions(args.variables)), map[string][]any{}
	for _, block := range m.config.blocks(m.home.dir).OfType("variable") {
		name := block.Labels[0]
		if len(given[name]) == 0 {
			continue
		}
		final[name] = given[name][len(given[name])-1]
		value := final[name][0]
		if parsed := final[name][len(final[name])-1]; parsed != nil {
			value = parsed
		}
		var leaves [][2]string
		walk(value, []string{name}, func(keys []string, text string) {
			if !isSensitive(block) && !secret.Named(keys...) {
				leaves = append(leaves, [2]string{strings.Join(keys, "."), text})
			}
		})
		slices.SortStableFunc(leaves, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
		fmt.Fprintf(to, "%q\n", leaves)
	}
	return final
}

var fileName = regexp.MustCompile(`[\pL\pN_.@+-]+`)

// writeFiles adds the files that are read to the code. A path that could be anything is taken to be
// one that is named somewhere, or else a log in the folder would count.
func (m *module) writeFiles(code *bytes.Buffer, t traffic) {
	exempt, perhapsWritten := m.exempt(t)
	named, done := map[string]bool{}, map[string]bool{}
	learn := func(text []byte) {
		for _, name := range fileName.FindAll(text, -1) {
			named[string(name)] = true
		}
	}
	learn(code.Bytes())
	for _, vague := range []bool{false, true} {
		for _, r := range t.reads {
			if done[r.pattern] || m.vague(r.pattern) != vague {
				continue
			}
			done[r.pattern] = true
			for _, file := range m.matches(r.pattern) {
				name := filepath.Base(file)
				if exempt[file] || perhapsWritten[file] && wildcard.MatchString(r.pattern) || vague && !named[name] ||
					soundsSecret(strings.TrimSuffix(name, filepath.Ext(name))) && guessable(file) {
					continue
				}
				head, sum := readFile(file)
				learn(head)
				fmt.Fprintf(code, "%q %x\n", name, sum)
			}
		}
	}
}

// exempt returns the files that the configuration writes or reads a secret from, and those that it may write.
func (m *module) exempt(t traffic) (exempt, perhapsWritten map[string]bool) {
	exempt, perhapsWritten = map[string]bool{}, map[string]bool{}
	for _, pattern := range slices.DeleteFunc(t.writes, m.vague) {
		for _, file := range m.matches(pattern) {
			perhapsWritten[file], exempt[file] = true, exempt[file] || !wildcard.MatchString(pattern)
		}
	}
	for _, r := range t.reads {
		if r.secret && !m.vague(r.pattern) {
			for _, file := range m.matches(r.pattern) {
				exempt[file] = exempt[file] || r.login || guessable(file)
			}
		}
	}
	return exempt, perhapsWritten
}

// guessable reports whether a file is as short as a password, and hardly a script.
func guessable(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Size() <= 64
}

// readFile returns a file's beginning, and the digest of it all. Terraform reports one that cannot be read.
func readFile(path string) (head, sum []byte) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil
	}
	defer file.Close()
	digest := sha256.New()
	head, _ = io.ReadAll(io.TeeReader(io.LimitReader(file, 1<<20), digest))
	_, _ = io.Copy(digest, file)
	return head, digest.Sum(nil)
}
