package workflows

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/spec"
)

// position is where a run is, as far as its log tells.
type position struct {
	status spec.Status
	step   spec.Step
}

// describe tells those who run the worker where the run stands: on its page in
// Temporal's web UI and, if that has changed, in the log and the metrics.
func (r *run) describe(ctx workflow.Context) {
	workflow.SetCurrentDetails(ctx, r.details())
	now := position{r.status, r.current}
	if now == r.described {
		return
	}
	if now.status != r.described.status && !r.request.DryRun {
		workflow.GetMetricsHandler(ctx).WithTags(map[string]string{"status": string(now.status)}).Counter("sundown_run_status").Inc(1)
	}
	r.described = now
	log := workflow.GetLogger(ctx)
	log.Info("the run is "+string(now.status), "cluster", r.plan.Spec.Name, "step", now.step)
	for _, p := range report.First(r.problems, problemsShown) {
		log.Warn(p.Message, "cluster", r.plan.Spec.Name, "node", p.Node, "code", p.Code)
	}
}

// problemsShown keeps the details within Temporal's limit of 20,000 bytes.
const problemsShown = 10

// details is the runbook in Markdown, which also has to read well as it is, in `temporal workflow metadata`.
func (r *run) details() string {
	var b strings.Builder
	fmt.Fprintf(&b, "**%s** is **%s**.%s\n\n", escapeMarkdown(r.plan.Spec.Name), r.status, r.advice())
	// A run that only waits for another has no steps of its own.
	if tallies := r.journal.tallies(); len(tallies) > 0 {
		for i, step := range append([]spec.Step{spec.StepPreflight}, r.plan.Steps...) {
			fmt.Fprintf(&b, "%d. %s: %s\n", i+1, r.title(step), r.stepStatus(step, tallies))
		}
	}
	for _, p := range report.First(r.problems, problemsShown) {
		fmt.Fprintf(&b, "\n**%s**: %s. Fix: %s\n", escapeMarkdown(strings.TrimSpace(p.Node+" "+string(p.Code))), escapeMarkdown(p.Message), escapeMarkdown(p.Fix))
	}
	for _, note := range report.First(r.plan.Notes, problemsShown) {
		fmt.Fprintf(&b, "\nNote: %s\n", escapeMarkdown(note))
	}
	return b.String()
}

func (r *run) advice() string {
	switch r.status {
	case spec.StatusWaiting:
		return fmt.Sprintf(" Send the `approve` update, or cancel. The `status` query has the whole plan, `%s`.", r.digest())
	case spec.StatusBlocked:
		return " Send the `retry` or the `skip` update, or cancel."
	}
	return ""
}

// title says what a step does in this run.
func (r *run) title(name spec.Step) string {
	step, _ := r.plan.Step(name)
	title := escapeMarkdown(cmp.Or(step.Title, string(name)))
	if step.Scope == plan.EachNode && !name.IsHook() {
		title += " " + few(plan.NodeNames(r.plan.NodesFor(name)))
	}
	// Whoever approves in Temporal's UI may read nothing else.
	switch {
	case name == spec.StepPreflight:
		return "Check every node and system"
	case name == spec.StepDelete && step.Scope == plan.Once:
		return title + " (" + escapeMarkdown(r.plan.Cluster.ID) + ")"
	case name == spec.StepDestroy:
		return title + " (" + few(r.plan.Destroys()) + ")"
	case name == spec.StepPurge:
		items := 0
		for _, n := range r.plan.NodesFor(name) {
			items += n.Scan.Facts.Remove.Total
		}
		return fmt.Sprintf("%s (%d to remove)", title, items)
	}
	return title
}

// stepStatus sums up a step over all nodes.
func (r *run) stepStatus(step spec.Step, tallies []spec.Tally) string {
	t := lists.Find(tallies, func(t spec.Tally) bool { return t.Step == step })
	switch {
	case r.status == spec.StatusRunning && step == r.current && t.Done > 0 && step != spec.StepPreflight:
		return fmt.Sprintf("**running**, %d done", t.Done)
	case r.status == spec.StatusRunning && step == r.current:
		return "**running**"
	case t.Failed > 0:
		return "**failed**"
	case t.Cancelled > 0:
		return "cancelled"
	case t.Done > 0 && t.Skipped > 0:
		return fmt.Sprintf("done, %d skipped", t.Skipped)
	case t.Done > 0:
		return "done"
	case t.Skipped > 0 || r.plan.SkipReason(step, plan.Node{}) != "":
		return "skipped"
	case r.status.Open() || r.status == spec.StatusPlanned:
		return "to come"
	}
	return "not reached"
}

// few names the first few, and counts the rest.
func few(names []string) string { return cmp.Or(escapeMarkdown(prose.Few(names, 4)), "nothing") }

// escapeMarkdown makes text safe in the web UI, which renders Markdown, and short enough for a summary.
func escapeMarkdown(text string) string {
	const most = 300
	var b strings.Builder
	for _, c := range text {
		switch {
		case b.Len() > most:
			return b.String() + "…"
		case strings.ContainsRune("\\`*_[]<>#!|~&", c):
			b.WriteString(`\` + string(c))
		case unicode.IsGraphic(c):
			b.WriteRune(c)
		default:
			b.WriteByte(' ')
		}
	}
	return b.String()
}
