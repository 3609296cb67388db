package node

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

var (
	//go:embed common.sh
	commonFunctions string
	//go:embed survey.sh
	surveyFunctions string
	//go:embed remove.sh
	removeFunctions string
)

// A call is a function of those scripts, and its arguments.
type call []string

// asRoot hands its input to a shell of root's.
const asRoot = `if [ "$(id -u)" = 0 ]; then sh; else sudo -n sh; fi;`

// script is one compound command, of which a shell runs nothing unless it has read it all.
func script(functions string, calls []call) string {
	var b strings.Builder
	fmt.Fprintf(&b, "{\n%s%s\nfinish() { wait; say %s ''; exit 0; }\ncd /\nsay %s ''\n", commonFunctions, functions, endMark, beginMark)
	for _, c := range calls {
		for _, word := range c {
			b.WriteString(prose.ShellWord(word) + " ")
		}
		b.WriteByte('\n')
	}
	b.WriteString("finish\n} </dev/null\n")
	return b.String()
}

// records are what such a script said: values, by key and name. They are nil if it did not run.
type records map[string]map[string]string

func (r records) has(key, name string) bool {
	_, ok := r[key][name]
	return ok
}

func (r records) names(key string) []string { return slices.Sorted(maps.Keys(r[key])) }

func parseRecords(output string) (records, error) {
	_, output, ran := strings.Cut(output, beginMark+"\x00\x00\x00")
	if !ran {
		return nil, nil
	}
	said := records{}
	for fields := strings.Split(output, "\x00"); len(fields) > 3; fields = fields[3:] {
		key := fields[0]
		if key == endMark {
			return said, nil
		}
		if said[key] == nil {
			said[key] = map[string]string{}
		}
		said[key][fields[1]] = fields[2]
	}
	return nil, errCutShort
}

var errCutShort = errors.New("a command on the host ended before it had finished")

func rootRequired(user, why string) error {
	return spec.Problem{
		Code:    spec.CodeRootRequired,
		Message: fmt.Sprintf("%s needs root, and user %s cannot run `sudo -n sh`", why, user),
		Fix: fmt.Sprintf("set ssh.user to an account with passwordless sudo, or on the host add `%s ALL=(root) NOPASSWD: ALL` with visudo, without requiretty",
			user),
	}
}
