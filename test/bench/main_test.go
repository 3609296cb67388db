// Package bench times whole commands of Sundown against the unchecked ways to do the same work. docs/speed.md has the method.
//
// With no flags it runs each row but the guest's once, at its smallest size, and so only shows that they still work.
package bench

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/guest"
	"github.com/sundown/sundown/test/lab/operator"
)

var (
	rowNames = flag.String("rows", "", "measure these `rows`, with commas between them, or all")
	runs     = flag.Int("runs", 1, "time each side this many times")
	size     = flag.Int("size", 0, "use this many hosts, resources or nodes, in place of each row's smallest size")
	publish  = flag.Bool("publish", false, "measure at full size, store the results, and write them into the manual")

	chosen []*row
)

func TestMain(m *testing.M) {
	flag.Parse()
	var err error
	if chosen, err = rowsNamed(*rowNames); err == nil {
		err = checkFlags()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	for _, r := range chosen {
		if r.inGuest {
			guest.Unpack()
		}
	}
	operator.Main(m)
}

func checkFlags() error {
	switch {
	case *runs < 1 || *size < 0:
		return errors.New("-runs and -size must be at least 1")
	case *publish && *size > 0:
		return errors.New("the manual has each row at its full size: leave out -size or -publish")
	}
	return nil
}

// TestSpeed asserts on the world after every run, and never on a time.
func TestSpeed(t *testing.T) {
	for _, r := range chosen {
		t.Run(r.Name, func(t *testing.T) {
			size := min(cmp.Or(*size, r.smallest), r.full)
			if *publish {
				size = r.full
				awaitIdleMachine(t)
			}
			measured := measure(t, r.setUp(t, size), *runs, r.warmsUp && *runs > 1)
			t.Logf("at size %d: Sundown %s s, its rival %s s, ratio %s", size, measured.Seconds(), measured.RivalSeconds(), measured.Ratios())
			if *publish && !t.Failed() {
				measured.Build, measured.Machine = build(t), machine()
				require.NoError(t, published.add(r, measured))
			}
		})
	}
}

// build is the version that the command under test prints.
func build(t *testing.T) string {
	words := strings.Fields(operator.NewShell(t, t.TempDir()).Run("--version").Exits(0).Stdout)
	require.Greater(t, len(words), 1)
	return words[len(words)-1]
}
