package bench

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// draft is a copy of the manual's page and chart, with the results in that folder.
func draft(t *testing.T, results string) publication {
	p := publication{results, t.TempDir()}
	require.NoError(t, os.CopyFS(p.docs, os.DirFS(published.docs)))
	return p
}

func (p publication) read(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(p.docs, name))
	require.NoError(t, err)
	return string(text)
}

func TestTheManualShowsTheStoredResults(t *testing.T) {
	p := draft(t, published.results)
	if *publish {
		p = published
	}
	require.NoError(t, p.write())
	for _, name := range []string{"speed.md", "img/speed.svg"} {
		assert.Equal(t, p.read(t, name), published.read(t, name), "to write it again: go test ./test/bench -run TheManual -publish")
	}
}

func TestARowIsWrittenOnItsOwn(t *testing.T) {
	p := draft(t, t.TempDir())
	_, prose, _ := strings.Cut(p.read(t, "speed.md"), endFigures)
	add := func(name, build string, runs ...run) {
		named, err := rowsNamed(name)
		require.NoError(t, err)
		require.NoError(t, p.add(named[0], result{Build: build, Machine: "a laptop", Runs: runs}))
	}
	pair := func(ours, theirs, peakMB float64) run {
		return run{usage{Seconds: ours, PeakMB: peakMB}, usage{Seconds: theirs, PeakMB: 100}}
	}
	add("hosts", "v1", pair(9, 1, 0))
	add("scale", "v1", pair(30, 20, 301), pair(34, 20, 250))
	add("spare", "v1", pair(19, 1, 0))
	add("hosts", "v2", pair(30, 10, 0), pair(11, 10, 0), pair(24, 20, 0))

	for _, text := range []string{
		"| 3 | 24.0 (11.0–30.0) | 10.0 (10.0–20.0) | 1.20 (1.10–3.00) | 1.05, [**missed**](#missed-targets) |",
		"| 1.60 (1.50–1.70) | 2, met |", "| 301 MB | 100 MB | | 300 MB, [**missed**](#missed-targets) |",
		"`kubeadm reset` | | | | not measured yet | 1.5 |",
		"`spare`, `scale`: build v1 on a laptop", "`hosts`: build v2 on a laptop", endFigures + prose,
	} {
		assert.Contains(t, p.read(t, "speed.md"), text)
	}
	var svg struct {
		Labels []string `xml:"g>text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(p.read(t, "img/speed.svg")), &svg))
	assert.Subset(t, svg.Labels, []string{"Purge 20 Docker hosts", "1.20", "1.60", "19.0, off the scale", "not measured yet"})
	assert.NotContains(t, svg.Labels, "9.00")
}
