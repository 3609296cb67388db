package bench

import (
	"slices"
	"time"

	"github.com/sundown/sundown/internal/lists"
)

// The chart's measures, in pixels.
const (
	chartLeft, chartTop     = 20, 84
	panelWidth, panelHeight = 400, 128
	barsTop, barPitch       = 10, 22
	longestBar              = 230
)

// A chart has a row for each number of hosts, and in it a panel for each round trip.
type chart struct {
	Width, Height int
	Panels        []panel
}

type panel struct {
	X, Y  int
	Title string
	Bars  []bar
}

type bar struct {
	Name, Label         string
	Ours                bool
	Y, Min, Median, Max int
}

func newChart(cells []*cell) (ch chart) {
	counts := slices.Compact(lists.Map(cells, func(c *cell) int { return c.Hosts }))
	for i, hosts := range counts {
		row := lists.Filter(cells, func(c *cell) bool { return c.Hosts == hosts })
		for j, c := range row {
			ch.Panels = append(ch.Panels, panel{chartLeft + j*panelWidth, chartTop + i*panelHeight, c.Title(), bars(c, slowest(row))})
		}
		ch.Width = chartLeft + len(row)*panelWidth
	}
	ch.Height = chartTop + len(counts)*panelHeight - barPitch/2
	return ch
}

func slowest(cells []*cell) (longest time.Duration) {
	for _, c := range cells {
		for _, times := range c.Times {
			longest = max(longest, times.Max())
		}
	}
	return longest
}

func bars(c *cell, longest time.Duration) (all []bar) {
	pixels := func(d time.Duration) int { return int(longestBar * d / longest) }
	for i, by := range contenders {
		if times := c.Times[by]; len(times) > 0 {
			all = append(all, bar{
				Name: by.Name, Label: seconds(times.Median()), Ours: by == bySundown,
				Y: barsTop + i*barPitch, Min: pixels(times.Min()), Median: pixels(times.Median()), Max: pixels(times.Max()),
			})
		}
	}
	return all
}
