package chaos_test

import (
	"fmt"
	"strings"
	"sync"
	"text/tabwriter"
)

// outcome is how one run went.
type outcome struct {
	passed  bool
	strikes int
	// stops are the reasons that the command gave for not finishing.
	stops []string
}

func (o outcome) String() string {
	text := "ok"
	if !o.passed {
		text = "FAILED"
	}
	if o.strikes > 1 {
		text += fmt.Sprintf(", struck %d times", o.strikes)
	}
	if len(o.stops) > 0 {
		text += ", after a stop for " + strings.Join(o.stops, " and ")
	}
	return text
}

// tally adds up the outcomes by fault.
type tally struct {
	mu   sync.Mutex
	rows map[string]row
}

type row struct{ runs, strikes, stopped, failed int }

const total = "total"

func (t *tally) add(c cell, o outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.rows == nil {
		t.rows = map[string]row{}
	}
	for _, name := range []string{c.fault.name, total} {
		r := t.rows[name]
		r.runs++
		r.strikes += o.strikes
		switch {
		case !o.passed:
			r.failed++
		case len(o.stops) > 0:
			r.stopped++
		}
		t.rows[name] = r
	}
}

func (t *tally) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "fault\truns\tstrikes\twent on\tstopped, then resumed\tfailed")
	line := func(name string) {
		if r, ran := t.rows[name]; ran {
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", name, r.runs, r.strikes, r.runs-r.stopped-r.failed, r.stopped, r.failed)
		}
	}
	for _, f := range faults {
		line(f.name)
	}
	line(total)
	_ = table.Flush() // a Builder cannot fail
	return text.String()
}
