package bench

import (
	"slices"
	"testing"
	"time"
)

// A cell is one size of the job over one network, and the times that each contender took.
type cell struct {
	Hosts     int
	RoundTrip time.Duration
	// Pings are the round trips that were really obtained.
	Pings sample
	Times map[*contender]sample
	Runs  int
}

// measurePurges goes through all cells in each run, and changes the contenders' order from run to
// run, so that a machine that drifts does so for all.
func measurePurges(t *testing.T) []*cell {
	f := newFleet(t, slices.Max(*hostCounts), *roundTrips)
	var cells []*cell
	for _, hosts := range *hostCounts {
		for _, roundTrip := range *roundTrips {
			cells = append(cells, &cell{Hosts: hosts, RoundTrip: roundTrip, Pings: f.ping(roundTrip), Times: map[*contender]sample{}})
		}
	}
	if *runs > 1 {
		f.warmUp(cells[0].RoundTrip)
	}
	for run := range *runs {
		for i, c := range cells {
			c.measure(f, run+i)
		}
	}
	return cells
}

func (c *cell) measure(f *fleet, first int) {
	for turn := range *entrants {
		by := (*entrants)[(first+turn)%len(*entrants)]
		c.Times[by] = append(c.Times[by], f.purge(by, c.Hosts, c.RoundTrip))
	}
	c.Runs++
}

// warmUp has every program read from disk, and Ansible compiled, before any is timed.
func (f *fleet) warmUp(roundTrip time.Duration) {
	for _, by := range *entrants {
		f.purge(by, 1, roundTrip)
	}
}

// Ratio divides one contender's median by another's.
func (c *cell) Ratio(a, b *contender) float64 {
	return c.Times[a].Median().Seconds() / c.Times[b].Median().Seconds()
}
