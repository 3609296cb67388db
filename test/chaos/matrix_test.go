package chaos_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/test/lab"
)

var began = time.Now()

func TestEveryDisturbedRunEndsLikeAnUndisturbedOne(t *testing.T) {
	wanted, part := parsePatterns(t, *cellsFlag), parsePart(t, *partFlag)
	lanes := newLanes(t, *lanesFlag)
	references := lanes.rehearse(t, wanted.scenarios())
	if len(references) == len(scenarios) {
		assert.Subset(t, append(covered(references), onlyWhileCancelling...), registered(), "every activity needs a scenario that calls it")
	}

	all := matrix(references)
	var cells []cell
	switch random := rand.New(rand.NewPCG(*seedFlag, 0)); {
	case *cellsFlag != "":
		cells = slices.DeleteFunc(all, func(c cell) bool { return !wanted.match(c.name) })
	case *fullFlag:
		cells = fullForm(all, random)
	default:
		cells = shortForm(all, random)
	}
	require.NotEmpty(t, cells, "no cell has such a name")
	cells = part.of(cells)
	require.NotEmpty(t, cells, "there are fewer cells than parts")

	var score tally
	lanes.each(t, cells, score.add)
	fmt.Printf("\n%s\nchose %d of %d cells with seed %d; took %s\n", &score, len(cells), len(all), *seedFlag, time.Since(began).Round(time.Second))
}

// onlyWhileCancelling run beside an activity that is being cancelled, and an undisturbed run here takes one
// activity at a time. They only read, and a run goes on if they fail.
var onlyWhileCancelling = []string{"ReadPending", "RecountHost"}

// registered lists the activities as the worker finds them: every exported method.
func registered() []string {
	var names []string
	for method := range reflect.TypeFor[*activities.Activities]().Methods() {
		names = append(names, method.Name)
	}
	return names
}

func covered(references []*reference) []string {
	var names []string
	for _, ref := range references {
		for _, s := range ref.sightings {
			names = append(names, s.activity)
		}
	}
	return names
}

// A reference is what an undisturbed run of a scenario did.
type reference struct {
	*scenario
	sightings  []sighting
	start, end snapshot
}

// lanes holds those that are free.
type lanes chan *lane

func newLanes(t *testing.T, n int) lanes {
	free := make(lanes, n)
	lab.New(t) // skips the test here, if need be, and not on another goroutine
	var starting sync.WaitGroup
	for range n {
		starting.Go(func() { free <- newLane(t) })
	}
	starting.Wait()
	require.Len(t, free, n)
	return free
}

// rehearse runs each scenario undisturbed.
func (free lanes) rehearse(t *testing.T, scenarios []*scenario) []*reference {
	var references []*reference
	var cells []cell
	for _, s := range scenarios {
		ref := &reference{scenario: s}
		references, cells = append(references, ref), append(cells, cell{name: s.name + "/undisturbed", reference: ref})
	}
	free.each(t, cells, func(cell, outcome) {})
	require.False(t, t.Failed(), "an undisturbed run failed")
	return references
}

// each runs every cell as a subtest, on the next lane that is free.
func (free lanes) each(t *testing.T, cells []cell, record func(cell, outcome)) {
	var running sync.WaitGroup
	for _, c := range cells {
		l := <-free
		if *forFlag > 0 && time.Since(began) > *forFlag && c.fault != nil {
			free <- l
			break
		}
		running.Go(func() {
			defer func() { free <- l }()
			var o outcome
			start := time.Now()
			o.passed = t.Run(c.name, func(t *testing.T) { l.play(t, c, &o) })
			fmt.Printf("%-62s %5.1fs  %s\n", c.name, time.Since(start).Seconds(), o)
			record(c, o)
		})
	}
	running.Wait()
}
