package bench

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The figures lie between these lines of the page. The rest of it is prose.
const (
	beginFigures = "<!-- make bench writes from here -->\n\n"
	endFigures   = "\n<!-- to here -->\n"
)

// A publication is a folder with a file for each row's last result, and the manual that shows them.
type publication struct{ results, docs string }

var published = publication{results: "results", docs: "../../docs"}

// A line is a row of the table. Result is nil until it has been measured.
type line struct {
	*row
	Result *result
}

func (l line) Met() bool { return l.Result.Ratios().Median() <= l.Target }

func (l line) MetMB() bool { return l.Result.PeakMB().Max() < l.TargetMB }

// add replaces one row's result, and leaves the others as they were.
func (p publication) add(r *row, measured result) error {
	text, err := json.MarshalIndent(measured, "", "  ")
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(p.results, 0o755), os.WriteFile(p.file(r), append(text, '\n'), 0o644)); err != nil {
		return err
	}
	return p.write()
}

func (p publication) file(r *row) string { return filepath.Join(p.results, r.Name+".json") }

func (p publication) lines() ([]line, error) {
	lines := make([]line, len(rows))
	for i, r := range rows {
		lines[i].row = r
		text, err := os.ReadFile(p.file(r))
		if err == nil {
			err = json.Unmarshal(text, &lines[i].Result)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: %w", p.file(r), err)
		}
	}
	return lines, nil
}

// write renders the stored results into speed.md, and the chart beside it.
func (p publication) write() error {
	file := filepath.Join(p.docs, "speed.md")
	page, pageErr := os.ReadFile(file)
	lines, linesErr := p.lines()
	if err := errors.Join(pageErr, linesErr); err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), beginFigures)
	_, after, marked := strings.Cut(rest, endFigures)
	if !marked {
		return fmt.Errorf("%s does not say where the figures go", file)
	}
	table, tableErr := render("table.md.tmpl", newTable(lines))
	picture, pictureErr := render("chart.svg.tmpl", newChart(lines))
	if err := errors.Join(tableErr, pictureErr); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(file, []byte(before+beginFigures+table+endFigures+after), 0o644),
		os.WriteFile(filepath.Join(p.docs, "img/speed.svg"), []byte(picture), 0o644))
}

type table struct {
	Lines []line
	// Sources has the names of the rows that each build and machine gave.
	Sources map[string][]string
}

func newTable(lines []line) table {
	t := table{lines, map[string][]string{}}
	for _, l := range lines {
		if l.Result != nil {
			source := fmt.Sprintf("build %s on %s", l.Result.Build, l.Result.Machine)
			t.Sources[source] = append(t.Sources[source], l.Name)
		}
	}
	return t
}

func render[T table | chart](file string, data T) (string, error) {
	parsed, err := template.New(file).Funcs(template.FuncMap{"round": round, "join": strings.Join}).ParseFiles(file)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, data)
	return text.String(), err
}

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
	add("hosts", "v2", pair(30, 10, 0), pair(11, 10, 0), pair(24, 20, 0))

	for _, text := range []string{
		"| 3 | 24.0 (11.0–30.0) | 10.0 (10.0–20.0) | 1.20 (1.10–3.00) | 1.05, [**missed**](#missed-targets) |",
		"| 1.60 (1.50–1.70) | 2, met |", "| 301 MB | 100 MB | | 300 MB, [**missed**](#missed-targets) |",
		"`kubeadm reset` | | | | not measured yet | 1.5 |",
		"`scale`: build v1 on a laptop", "`hosts`: build v2 on a laptop", endFigures + prose,
	} {
		assert.Contains(t, p.read(t, "speed.md"), text)
	}
	var svg struct {
		Labels []string `xml:"g>text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(p.read(t, "img/speed.svg")), &svg))
	assert.Subset(t, svg.Labels, []string{"Purge 20 Docker hosts", "1.20", "1.60", "not measured yet"})
	assert.NotContains(t, svg.Labels, "9.00")
}
