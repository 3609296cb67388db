package guest

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/spec"
)

//go:embed record.sh
var recordScript string

// A Thing is a file, mount, link, address, route, rule, unit, cgroup, process, kernel setting or container.
// Its kind is the report's, where the report has one.
type Thing struct {
	Kind spec.ItemKind
	Name string
}

// A Record holds the state of everything in a guest. It is made with the guest's own tools, and knows nothing of Kubernetes.
type Record map[Thing]string

// Record looks at the whole guest.
func (g *Guest) Record() Record {
	g.t.Helper()
	out, err := g.run(recordScript, nil)
	g.must(err)
	record := Record{}
	for line := range strings.Lines(out) {
		kind, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		name, state, _ := strings.Cut(rest, "\t")
		thing := Thing{spec.ItemKind(kind), name}
		if earlier, twice := record[thing]; twice {
			state = earlier + ", " + state
		}
		record[thing] = state
	}
	return record
}

// Absent is the state of a thing that is not there.
const Absent = "(absent)"

// A Change is a thing that two records disagree on.
type Change struct {
	Thing
	Before, After string
}

func (c Change) String() string {
	return fmt.Sprintf("%s %s: %s -> %s", c.Kind, c.Name, cmp.Or(c.Before, "(there)"), cmp.Or(c.After, "(there)"))
}

// Since returns, in order, all that differs from an earlier record.
func (r Record) Since(earlier Record) []Change {
	var changes []Change
	for thing, after := range r {
		if before, was := earlier[thing]; !was {
			changes = append(changes, Change{thing, Absent, after})
		} else if before != after {
			changes = append(changes, Change{thing, before, after})
		}
	}
	for thing, before := range earlier {
		if _, is := r[thing]; !is {
			changes = append(changes, Change{thing, before, Absent})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return changes
}
