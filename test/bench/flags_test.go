package bench

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"time"
)

var (
	hostCounts = listFlag("hosts", []int{1}, strconv.Atoi, "purge this many hosts, such as 1,5,20")
	roundTrips = listFlag("round-trips", []time.Duration{40 * time.Millisecond}, time.ParseDuration, "purge over these round trips, such as 0,40ms")
	entrants   = listFlag("contenders", contenders, contenderNamed, "purge with these: sundown,parallel,serial,ansible")
	runs       = flag.Int("runs", 1, "repeat each measurement this many times")
	scale      = flag.String("scale", "", "take the figures of the benchmark in ../scale from this `file` of its output")
	docs       = flag.String("docs", "", "write the figures and the chart into this `folder` of the manual")
)

// listFlag declares a flag whose values have commas between them.
func listFlag[T any](name string, values []T, parse func(string) (T, error), usage string) *[]T {
	flag.Func(name, usage, func(text string) error {
		values = nil
		for word := range strings.SplitSeq(text, ",") {
			value, err := parse(word)
			if err != nil {
				return err
			}
			values = append(values, value)
		}
		return nil
	})
	return &values
}

func contenderNamed(word string) (*contender, error) {
	for _, c := range contenders {
		if first, _, _ := strings.Cut(c.Name, " "); strings.EqualFold(first, word) {
			return c, nil
		}
	}
	return nil, fmt.Errorf("no contender is called %q", word)
}
