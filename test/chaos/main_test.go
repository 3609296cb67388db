// Package chaos_test is the crash matrix: it disturbs runs at exact points, and compares the
// world that each leaves with that of an undisturbed run. See docs/chaos.md.
package chaos_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

var (
	cellsFlag = flag.String("cells", "", "run the cells whose names match any of these `patterns`, with commas between; default: the short form")
	fullFlag  = flag.Bool("full", false, "run the full form")
	seedFlag  = flag.Uint64("seed", 1, "chooses the cells of the short and the full form")
	partFlag  = flag.String("part", "1/1", "run only this `share` of the chosen cells, such as 2/4")
	forFlag   = flag.Duration("for", 0, "begin no cell after this `time`")
	lanesFlag = flag.Int("lanes", 3, "how many runs go on at once")
)

// builtVariable tells the second TestMain, in the lab, that the first has built the commands.
const builtVariable = "SUNDOWN_PROBE_BUILT"

func TestMain(m *testing.M) {
	if os.Getenv(builtVariable) == "" {
		if err := errors.Join(buildProbed(), os.Setenv(builtVariable, "1")); err != nil {
			fmt.Fprintln(os.Stderr, "cannot build the commands with the probe:", err)
			os.Exit(1)
		}
	}
	lab.Main(m)
}

// buildProbed builds the commands with one call changed, so that no source that ships needs a hook.
func buildProbed() error {
	const call, imports = "worker.New(", "import (\n"
	original, err := filepath.Abs("../../workflows/register.go")
	if err != nil {
		return err
	}
	source, err := os.ReadFile(original)
	if err != nil {
		return err
	}
	if bytes.Count(source, []byte(call)) != 1 {
		return fmt.Errorf("%s must call %s) once", original, call)
	}
	dir, err := os.MkdirTemp("", "chaos")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	changed, overlay := filepath.Join(dir, "register.go"), filepath.Join(dir, "overlay.json")
	probed := strings.NewReplacer(call, "probe.NewWorker(", imports, imports+`"github.com/sundown/sundown/test/chaos/probe"`+"\n")
	if err := errors.Join(
		os.WriteFile(changed, []byte(probed.Replace(string(source))), 0o600),
		os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, original, changed), 0o600),
	); err != nil {
		return err
	}
	return operator.BuildAs("chaos", "-overlay="+overlay)
}
