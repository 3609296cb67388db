package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"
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
