package ui

import (
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
)

// maxComment keeps a plan within the 65,536 characters of a comment on GitHub.
const maxComment = 60000

// PlanMarkdown shows a plan, or why there is none, for a pull request.
func (pr Printer) PlanMarkdown(w io.Writer, r spec.Report) {
	body, p := page{Printer: pr}, page{}
	p.printf("### Sundown: %s\n", code(CommandOf(r)+" "+r.Name))
	if r.Plan == "" || r.Status != spec.StatusPlanned && r.Status != spec.StatusWaiting {
		body.outcome(r)
	} else {
		body.plan(r)
		if slices.ContainsFunc(r.Nodes, func(n spec.NodeReport) bool { return n.LostTotal > 0 }) || r.Outside != nil && r.Outside.LostVolumesTotal > 0 {
			p.printf("> [!CAUTION]\n> **Data will be lost.** The end of the plan lists it.\n")
		}
		p.printf("To approve this plan and no other, use %s.\n", code("--plan "+r.Plan))
	}
	text := strings.TrimSpace(ansi.Strip(body.String()))
	if len(text) > maxComment && !pr.Verbose {
		start, end := text[:maxComment/2], text[len(text)-maxComment/2:]
		text = strings.ToValidUTF8(start+"\n\n[…]\n\n"+end, "")
		p.printf("**The middle of this plan is left out, since a comment cannot hold it.** Read it whole with `--verbose`.\n")
	}
	p.fenced(text)
	_, _ = io.WriteString(w, p.String()) // an Output remembers the error
}

// RecordsMarkdown shows each run whole.
func RecordsMarkdown(w io.Writer, history ...runs.Snapshot) {
	var p page
	if len(history) == 0 {
		p.printf("There are no runs.")
	}
	for _, s := range history {
		var body page
		body.record(s)
		p.printf("### %s on %s: %s\n", code(CommandOf(s.Report)+" "+s.Name), utc(s.Run.StartedAt), result(s))
		p.fenced(strings.TrimSpace(ansi.Strip(body.String())))
	}
	_, _ = io.WriteString(w, p.String()) // an Output remembers the error
}

// fenced shows text as it is. Nothing in a code block is a link, a mention or markup, and nothing in text can end this one.
func (p *page) fenced(text string) {
	fence := backticks(text, 3)
	p.printf("%stext\n%s\n%[1]s\n", fence, text)
}

// code is for text that begins and ends with a letter or a digit.
func code(text string) string {
	quote := backticks(text, 1)
	return quote + line(text) + quote
}

// backticks returns more of them in a row than text has.
func backticks(text string, least int) string {
	longest, run := 0, 0
	for _, c := range text {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", max(longest+1, least))
}
