package chaos_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lists"
)

const fullFormCells = 500

// fullForm takes the cells that strike at every activity, and each fault's share of the others. Half of a share goes to the
// cheap scenario, and any cell makes up the number. The lone cells come on top, so that each process is killed at each point.
func fullForm(all []cell, random *rand.Rand) []cell {
	type pool struct {
		fault *fault
		cheap bool
	}
	var long, single, spare []cell
	taken := map[pool]int{}
	for _, c := range shuffled(all, random) {
		p := pool{c.fault, c.scenario == bareMetal}
		if len(c.triggers) > 1 {
			long = append(long, c)
		} else if taken[p]++; taken[p] <= c.fault.share/2 {
			single = append(single, c)
		} else {
			spare = append(spare, c)
		}
	}
	filling := max(0, fullFormCells-len(long)-len(single))
	single = slices.Concat(single, spare[:filling], lists.Filter(spare[filling:], func(c cell) bool { return c.lone }))
	// The long ones mostly wait. Spread over the first part, they overlap with the rest and do not end last.
	var cells []cell
	for _, c := range long {
		n := min(2, len(single))
		cells, single = slices.Concat(cells, []cell{c}, single[:n]), single[n:]
	}
	return append(cells, single...)
}

// shortForm takes one cell for each kind of fault, at an activity that changes something.
func shortForm(all []cell, random *rand.Rand) []cell {
	var cells []cell
	taken := map[*fault]bool{}
	for _, c := range shuffled(all, random) {
		if c.fault.short && !taken[c.fault] && c.scenario == bareMetal && c.triggers[0].change {
			cells, taken[c.fault] = append(cells, c), true
		}
	}
	return cells
}

// shuffled puts first the cells at activities that change something, which have most to lose, and a third of the others.
func shuffled(cells []cell, random *rand.Rand) []cell {
	var first, rest []cell
	for _, i := range random.Perm(len(cells)) {
		if c := cells[i]; c.triggers[0].change || random.IntN(3) == 0 {
			first = append(first, c)
		} else {
			rest = append(rest, c)
		}
	}
	return append(first, rest...)
}

// A part is one of several that share out the cells of a form, so that a lost run costs little.
type part struct{ number, count int }

func parsePart(t *testing.T, text string) part {
	var p part
	_, err := fmt.Sscanf(text, "%d/%d", &p.number, &p.count)
	require.True(t, err == nil && 1 <= p.number && p.number <= p.count, "%q is not a part: write the second of four as 2/4", text)
	return p
}

// of deals the cells out in turn, so that the parts take about as long as each other.
func (p part) of(cells []cell) []cell {
	var dealt []cell
	for i := p.number - 1; i < len(cells); i += p.count {
		dealt = append(dealt, cells[i])
	}
	return dealt
}
