package bench

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The figures lie between these lines of the page. The rest of it is prose.
const (
	beginFigures = "<!-- make bench writes from here -->\n\n"
	endFigures   = "\n<!-- to here -->\n"
)

// publish writes the figures into speed.md, and the chart beside it.
func (r results) publish(t *testing.T, docs string) {
	file := filepath.Join(docs, "speed.md")
	page, err := os.ReadFile(file)
	require.NoError(t, err)
	before, rest, _ := strings.Cut(string(page), beginFigures)
	_, after, marked := strings.Cut(rest, endFigures)
	require.True(t, marked, "%s does not say where the figures go", file)
	require.NoError(t, os.WriteFile(file, []byte(before+beginFigures+r.figures(t)+endFigures+after), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(docs, "img/speed.svg"), []byte(render(t, "chart.svg.tmpl", newChart(r.Purges))), 0o644))
}

func (r results) figures(t *testing.T) string { return render(t, "figures.md.tmpl", r) }

func render[T results | chart](t *testing.T, file string, data T) string {
	parsed, err := template.New(file).Funcs(template.FuncMap{
		"contenders":   func() []*contender { return contenders },
		"milliseconds": func(d time.Duration) string { return fmt.Sprintf("%.1f", d.Seconds()*1000) },
		"machine":      machine,
	}).ParseFiles(file)
	require.NoError(t, err)
	var text strings.Builder
	require.NoError(t, parsed.Execute(&text, data))
	return text.String()
}

func machine() string {
	cores := fmt.Sprintf("%d cores, %s", runtime.NumCPU(), runtime.GOARCH)
	info, _ := os.ReadFile("/proc/cpuinfo") // not every machine names its model
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); model != nil {
		return cores + ", " + string(model[1])
	}
	return cores
}

func TestThePageSaysWhatWasMissedAndKeepsItsProse(t *testing.T) {
	const s = time.Second
	docs := t.TempDir()
	require.NoError(t, os.CopyFS(docs, os.DirFS("../../docs")))
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(docs, name))
		require.NoError(t, err)
		return string(text)
	}
	_, rest, _ := strings.Cut(read("speed.md"), endFigures)

	scaled := filepath.Join(t.TempDir(), "scale.txt")
	require.NoError(t, os.WriteFile(scaled, []byte(`
BenchmarkTeardown-2  1  401.0 peak-MB  10.00 ratio  10.00 s/100-nodes  100.0 s/1000-nodes
BenchmarkTeardown-2  1  300.5 peak-MB  8.000 ratio  15.00 s/100-nodes  120.0 s/1000-nodes
`), 0o600))
	results{
		Purges: []*cell{{Hosts: 20, Pings: sample{0}, Times: map[*contender]sample{
			bySundown: {30 * s, 11 * s, 12 * s}, byParallel: {10 * s}, bySerial: {20 * s}, byAnsible: {24 * s, 36 * s},
		}}},
		Scale: readScaling(t, scaled),
	}.publish(t, docs)

	for _, text := range []string{
		"| 1.20 | at most 1.15 | **missed** |", "| 2.50 | at least 2 | met |", "| 401 MB | at most 400 MB | **missed** |",
		"| 12.0 (11.0–30.0) | 10.0 |", "| 8.80 | at most 11 | met |", endFigures + rest,
	} {
		assert.Contains(t, read("speed.md"), text)
	}
	var svg struct {
		Labels []string `xml:"g>g>text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(read("img/speed.svg")), &svg))
	assert.Equal(t, []string{"Sundown", "12.0 s", "Parallel ssh", "10.0 s", "Serial ssh", "20.0 s", "Ansible", "30.0 s"}, svg.Labels)
}
