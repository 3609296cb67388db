package bench

import (
	"math"
	"strings"
)

// The chart's measures, in pixels.
const chartTop, barPitch, longestBar, chartBottom = 78, 42, 450, 30

// highestTick keeps one long bar from making the others too short to read.
const highestTick = 6

// A chart has a bar for each row's ratio, all on one scale.
type chart struct {
	Height, Top, Bottom int
	Ticks               []tick
	Bars                []bar
}

type tick struct{ Ratio, X int }

type bar struct {
	Work, Rival string
	// Label is empty for a row that has not been measured.
	Label                               string
	Met                                 bool
	Y, Min, Median, Max, Target, LabelX int
}

func newChart(lines []line) chart {
	var highest float64
	for _, l := range lines {
		if highest = max(highest, l.Target); l.Result != nil {
			highest = max(highest, l.Result.Ratios().Max())
		}
	}
	highest = min(math.Ceil(highest), highestTick)
	pixels := func(ratio float64) int { return int(math.Round(longestBar * min(ratio, highest) / highest)) }

	c := chart{Top: chartTop - 8, Bottom: chartTop + len(lines)*barPitch - 6}
	c.Height = c.Bottom + chartBottom
	for ratio := range int(highest) + 1 {
		c.Ticks = append(c.Ticks, tick{ratio, pixels(float64(ratio))})
	}
	for i, l := range lines {
		b := bar{Work: l.Work, Rival: strings.ReplaceAll(l.Rival, "`", ""), Y: chartTop + i*barPitch, Target: pixels(l.Target)}
		if l.Result != nil {
			ratios := l.Result.Ratios()
			b.Label, b.Met = round(ratios.Median()), l.Met()
			if ratios.Median() > highest {
				b.Label += ", off the scale"
			}
			b.Min, b.Median, b.Max = pixels(ratios.Min()), pixels(ratios.Median()), pixels(ratios.Max())
		}
		b.LabelX = max(b.Max, b.Target)
		c.Bars = append(c.Bars, b)
	}
	return c
}
