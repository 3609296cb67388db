package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
)

func newApprove(a *app) *cobra.Command {
	var o runOptions
	var keyFile string
	cmd := &cobra.Command{
		Use:   "approve NAME",
		Short: "Approve the plan of a run that is waiting",
		Long: `Approve shows the plan that a run is waiting with, asks for the cluster's name,
and follows the run to its end.

If the spec has an approval section, it signs the plan with your SSH key. Until
enough people have signed, the run goes on waiting, and the command exits 4.`,
		Example: `  sundown approve staging
  sundown approve staging --plan 9f2c41d07be35a68c1d4e0f7a2b96385
  sundown approve staging -i ~/.ssh/id_ed25519 --reason CHG-1234`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeName,
		RunE: func(cmd *cobra.Command, args []string) error {
			j := o.namedJob(args[0])
			if !j.approvesInAdvance() && !ui.IsTerminal(a.stdin) {
				return noTerminal("read the plan with `sundown status " + args[0] + "`, then add --plan DIGEST or --yes")
			}
			report, err := a.approve(cmd.Context(), j, keyFile)
			return a.showOutcome(cmd.Context(), args[0], report, err)
		},
	}
	cmd.Flags().BoolVarP(&o.request.Yes, "yes", "y", false, "approve without asking")
	cmd.Flags().StringVarP(&keyFile, "identity", "i", "", "sign with this private `KEY` file (default: the agent, then the usual key files)")
	addPlanFlag(cmd, &o.request.Plan)
	addReasonFlag(cmd, &o.request.Reason)
	return cmd
}

func (a *app) approve(ctx context.Context, j job, keyFile string) (report spec.Report, err error) {
	f, name := a.newFollower(j), j.Name
	f.signingKey = func(ctx context.Context, wanted spec.SignaturesReport) (ssh.Signer, error) {
		return a.runs.SSH.SigningKey(ctx, keyFile, wanted.Keys, func(file string) ([]byte, error) {
			if !ui.IsTerminal(a.stdin) {
				return nil, nil
			}
			return a.askPassphrase(ctx, file)
		})
	}
	err = a.runs.WithLatest(ctx, name, func(ctx context.Context, s *runs.Session, run runs.Run) (err error) {
		if f.handle == (runs.Handle{}) {
			// Following would resume a run that was interrupted, so look first.
			now, err := s.Inspect(ctx, run)
			if err != nil {
				return err
			}
			if now.Status != spec.StatusWaiting {
				return spec.Problem{Code: spec.CodeRunInProgress,
					Message: fmt.Sprintf("%s is %s, and not waiting for approval", name, now.Status),
					Fix:     fmt.Sprintf("see `sundown status %s`", name)}
			}
			if j.Request.Plan != "" && j.Request.Plan != now.Plan {
				return plan.NotTheReviewedPlan(j.Request.Plan)
			}
			if _, err := os.Stat(run.SpecFile); run.SpecFile != "" && err != nil {
				return fault.BadInput("the run began with a spec that is no longer at "+run.SpecFile,
					"put it back there, or give the run's own command again on a terminal, with -f FILE and without --yes")
			}
			f.handle, f.job.SpecFile, a.printer.ResumeCommand = run.Handle, run.SpecFile, resumeCommand(run, now.Report)
			if j.approvesInAdvance() {
				f.preapproved = now.Plan
			}
		}
		report, err = f.follow(ctx, s)
		return err
	})
	return report, err
}
