package bench

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
)

// A target is a bound on one figure.
type target struct {
	Measure       string
	Figure, Bound float64
	Unit          string
	AtLeast       bool
}

func (t target) Met() bool {
	if t.AtLeast {
		return t.Figure >= t.Bound
	}
	return t.Figure <= t.Bound
}

// Targets returns those whose figures this run measured.
func (r results) Targets() []target {
	var all []target
	for _, c := range r.Purges {
		if c.Hosts == 20 && len(c.Times) == len(contenders) {
			all = append(all,
				target{Measure: c.Title() + ": Sundown's time over parallel ssh's", Figure: c.Ratio(bySundown, byParallel), Bound: 1.15},
				target{Measure: c.Title() + ": Ansible's time over Sundown's", Figure: c.Ratio(byAnsible, bySundown), Bound: 2, AtLeast: true})
		}
	}
	if own := r.Teardowns.Own; len(own) > 0 {
		all = append(all, target{Measure: "Sundown's own time in a teardown of three nodes", Figure: own.Median().Seconds(), Bound: 1.2, Unit: " s"})
	}
	if len(r.Resumes) > 0 {
		all = append(all, target{Measure: "Resuming after `kill -9`", Figure: r.Resumes.Median().Seconds(), Bound: 1, Unit: " s"})
	}
	if s := r.Scale; s != nil {
		all = append(all,
			target{Measure: "1,000 nodes' time over 100 nodes'", Figure: s.Large.Median().Seconds() / s.Small.Median().Seconds(), Bound: 11},
			target{Measure: "Peak memory with 1,000 nodes", Figure: s.PeakMB, Bound: 400, Unit: " MB"})
	}
	return all
}

// Title names a cell.
func (c *cell) Title() string {
	if c.RoundTrip == 0 {
		return prose.Count(c.Hosts, "host") + ", no delay"
	}
	return fmt.Sprintf("%s, %d ms", prose.Count(c.Hosts, "host"), c.RoundTrip.Milliseconds())
}

// scaling is what the benchmark in ../scale measured: times for 100 and for 1,000 nodes, and the highest peak of memory.
type scaling struct {
	Small, Large sample
	PeakMB       float64
}

func readScaling(t *testing.T, file string) *scaling {
	output, err := os.ReadFile(file)
	require.NoError(t, err)
	metric := func(unit string) (values []float64) {
		for _, match := range regexp.MustCompile(`([\d.]+) `+unit).FindAllStringSubmatch(string(output), -1) {
			value, err := strconv.ParseFloat(match[1], 64)
			require.NoError(t, err)
			values = append(values, value)
		}
		require.NotEmpty(t, values, "%s has no figure in %s", file, unit)
		return values
	}
	duration := func(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
	return &scaling{lists.Map(metric("s/100-nodes"), duration), lists.Map(metric("s/1000-nodes"), duration), slices.Max(metric("peak-MB"))}
}
