package bench

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/lists"
)

// A result is all that one measurement of a row found.
type result struct {
	Build   string `json:"build"`
	Machine string `json:"machine"`
	Runs    []run  `json:"runs"`
}

// A run is one turn of each side, one straight after the other.
type run struct {
	Sundown usage `json:"sundown"`
	Rival   usage `json:"rival"`
}

func (r result) Seconds() sample { return r.each(func(r run) float64 { return r.Sundown.Seconds }) }

func (r result) RivalSeconds() sample { return r.each(func(r run) float64 { return r.Rival.Seconds }) }

func (r result) Ratios() sample {
	return r.each(func(r run) float64 { return r.Sundown.Seconds / r.Rival.Seconds })
}

func (r result) PeakMB() sample { return r.each(func(r run) float64 { return r.Sundown.PeakMB }) }

func (r result) RivalPeakMB() sample { return r.each(func(r run) float64 { return r.Rival.PeakMB }) }

func (r result) each(figure func(run) float64) sample { return lists.Map(r.Runs, figure) }

// A sample holds one figure of each run.
type sample []float64

func (s sample) Median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

func (s sample) Min() float64 { return slices.Min(s) }

func (s sample) Max() float64 { return slices.Max(s) }

// String gives the median and, if there were several runs, the lowest and the highest.
func (s sample) String() string {
	if len(s) == 1 {
		return round(s[0])
	}
	return fmt.Sprintf("%s (%s–%s)", round(s.Median()), round(s.Min()), round(s.Max()))
}

func round(figure float64) string {
	switch {
	case figure >= 100:
		return fmt.Sprintf("%.0f", figure)
	case figure >= 10:
		return fmt.Sprintf("%.1f", figure)
	}
	return fmt.Sprintf("%.2f", figure)
}
