package bench

import (
	"fmt"
	"slices"
	"time"
)

// A sample holds the times of one measurement's runs.
type sample []time.Duration

func (s sample) Median() time.Duration {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

func (s sample) Min() time.Duration { return slices.Min(s) }

func (s sample) Max() time.Duration { return slices.Max(s) }

// String gives the median in seconds and, if there were several runs, the fastest and the slowest.
func (s sample) String() string {
	switch len(s) {
	case 0:
		return ""
	case 1:
		return seconds(s[0])
	}
	return fmt.Sprintf("%s (%s–%s)", seconds(s.Median()), seconds(s.Min()), seconds(s.Max()))
}

func seconds(d time.Duration) string {
	if d >= 10*time.Second {
		return fmt.Sprintf("%.1f", d.Seconds())
	}
	return fmt.Sprintf("%.2f", d.Seconds())
}
