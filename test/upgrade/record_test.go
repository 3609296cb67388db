package upgrade_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

var (
	recording = flag.String("record", "", "record the fixtures of this `release`, instead of testing")
	overwrite = flag.Bool("overwrite", false, "let -record replace a release's fixtures")
)

// recordMain is `make record`. It is no test, but needs a testing.T for the lab. It does not return.
func recordMain() {
	target := release(filepath.Join(releasesDir, *recording))
	if err := prepareRecording(target); err != nil {
		fmt.Fprintln(os.Stderr, "cannot record:", err)
		os.Exit(1)
	}
	job := testing.InternalTest{Name: "Record", F: func(t *testing.T) { record(t, target) }}
	testing.Main(regexp.MatchString, []testing.InternalTest{job}, nil, nil)
}

func prepareRecording(target release) error {
	if !regexp.MustCompile(`^v\d+\.\d+\.\d+$`).MatchString(*recording) {
		return fmt.Errorf("%q is no release: write, say, RELEASE=v0.1.0", *recording)
	}
	if _, err := os.Stat(string(target)); err == nil && !*overwrite {
		return fmt.Errorf("%s exists, and what was released must stay as it is; if it is not released yet, add OVERWRITE=1", target)
	}
	if err := operator.Build(); err != nil {
		return err
	}
	return lab.EnterToTest()
}

// recorder writes a draft, which becomes the release's folder only if it is whole and clean.
type recorder struct {
	release

	mu      sync.Mutex
	secrets []string
}

func record(t *testing.T, target release) {
	r := &recorder{release: release(filepath.Join("../../bin/draft", target.name()))}
	require.NoError(t, os.RemoveAll(string(r.release)))
	t.Run("specs", func(t *testing.T) { recordSpecs(t, r.release) })
	r.write(t, caFile, []byte(lab.New(t).NewCA().PEM))
	t.Run("runs", func(t *testing.T) {
		for name, part := range map[string]func(*testing.T){
			"surface":  func(t *testing.T) { recordSurface(t, r.release) },
			"teardown": r.teardown, "retirement": r.retirement, "gate": r.gate, "sweep": r.sweep, "long": r.long, "throttled": r.throttled,
			"signed": r.signed, "controllers": r.controllers,
			"finished": r.finished, "waiting": r.waiting, "blocked": r.blocked, "purging": r.purging, "serve": r.serve,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				part(t)
			})
		}
	})
	if !t.Failed() {
		checkCoverage(t, r.release)
		checkPrivacy(t, r.release, append(r.secrets, filepath.Dir(operator.Program("sundown")))...)
	}
	require.False(t, t.Failed(), "%s is as it was; the draft is in %s", target, r.release)
	require.NoError(t, os.RemoveAll(string(target)))
	require.NoError(t, os.CopyFS(string(target), os.DirFS(string(r.release))))
}

// forbid keeps a lab's keys and tokens out of the fixtures.
func (r *recorder) forbid(l *lab.Lab) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secrets = slices.Concat(r.secrets, l.Secrets())
}
