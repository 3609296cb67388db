package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
)

// runCommand completes a command that runs one workflow on a spec.
func (a *app) runCommand(o runOptions, cmd *cobra.Command) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if a.markdown && !o.request.DryRun && !o.detach {
			return fault.BadInput("--markdown shows a plan that is not carried out yet", "add --dry-run or --detach; for a finished run, use `sundown history NAME --markdown`")
		}
		o.setArgs(args)
		j, err := o.load()
		if err != nil {
			return err
		}
		return a.runAndShow(cmd.Context(), j)
	}
	o.addSpecFlags(cmd)
	if !o.request.DryRun {
		o.addApprovalFlags(cmd)
		o.addReviewFlags(cmd)
	}
	a.addMarkdownFlag(cmd, "print the plan as Markdown on stdout, for a pull request")
	return cmd
}

// aboveOutcome is the report for a plan that the run's outcome follows, which shows the problems.
func aboveOutcome(report spec.Report) spec.Report {
	report.Problems, report.ProblemsTotal = nil, 0
	return report
}

func (a *app) runAndShow(ctx context.Context, j job) error {
	report, err := a.run(ctx, j)
	detached := err == nil && j.detach && report.Status == spec.StatusWaiting
	if (detached || err == nil && report.Status == spec.StatusPlanned && len(report.Phases) > 0) && !a.json && !a.markdown {
		a.printer.Plan(a.stdout, aboveOutcome(report))
	}
	if err = a.showOutcome(ctx, j.Name, report, err); detached && errors.Is(err, exitBlocked) {
		return nil // a waiting run is what was asked for
	}
	return err
}

// run starts or resumes the job's run, and follows it until it ends or needs a person.
func (a *app) run(ctx context.Context, j job) (report spec.Report, err error) {
	if err := a.prepare(ctx, j); err != nil {
		return report, err
	}
	a.logInEarly(j)
	// A dry run must never resume a run, so it does not even open the cluster's database.
	database := j.Name
	if j.Request.DryRun {
		database = ""
	}
	j.Command = a.commandLine(j)
	f := a.newFollower(j)
	err = a.runs.WithSession(ctx, database, func(ctx context.Context, s *runs.Session) (err error) {
		if f.handle == (runs.Handle{}) {
			if f.handle, err = s.StartOrResume(ctx, j.Job); err != nil {
				return err
			}
		}
		if report, err = f.follow(ctx, s); err == nil {
			report = s.ReportOfWork(ctx, j.Job, report)
		}
		return err
	})
	if ctx.Err() != nil && err != nil && !j.Request.DryRun {
		a.say("Interrupted. Run the same command again to resume, or end the run with `sundown cancel %s`.", j.Name)
	}
	return report, err
}

// commandLine is this command as shell text that works from any folder.
func (a *app) commandLine(j job) string {
	command := shellText(append([]string{"sundown"}, a.args...)...)
	if dir, err := os.Getwd(); err == nil && j.Request.Cluster == "" {
		return shellText("cd", dir) + " && " + command
	}
	return command
}

func shellText(words ...string) string { return strings.Join(lists.Map(words, prose.ShellWord), " ") }

// prepare settles all that needs the terminal, before anything is contacted.
func (a *app) prepare(ctx context.Context, j job) error {
	switch embedded, interactive := a.runs.Embedded(), ui.IsTerminal(a.stdin); {
	case embedded && j.Request.Cluster != "":
		return fault.BadInput("--cluster names a spec on a shared worker, and no Temporal is configured", "name the spec's file with -f, or set TEMPORAL_ADDRESS")
	case !interactive && !j.approvesInAdvance() && !j.Request.DryRun && !j.detach:
		return noTerminal("add --plan DIGEST to approve a plan that was read, --yes to approve the plan without being asked, or --dry-run only to see it")
	case embedded && interactive:
		return a.unlockKeys(ctx, j.spec)
	}
	return nil
}

// unlockKeys asks for passphrases before the run. The keys stay in this process.
func (a *app) unlockKeys(ctx context.Context, s spec.Spec) error {
	if s.NodesFrom != "" {
		found, _ := activities.Sources.Nodes(ctx, facts.OriginOf(s, s.NodesFrom)) // preflight reports any problem
		s.Nodes = found.Nodes
	}
	var hosts []facts.Access
	for _, n := range plan.Listed(s) {
		hosts = append(hosts, n.Access)
	}
	if len(hosts) == 0 && (s.Rancher != nil || s.Kubernetes != nil || s.NodesFrom != "") {
		hosts = []facts.Access{{SSH: s.SSH}}
	}
	return a.runs.SSH.Unlock(hosts, func(keyFile string) ([]byte, error) { return a.askPassphrase(ctx, keyFile) })
}
