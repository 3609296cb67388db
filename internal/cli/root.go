// Package cli holds the commands of sundown. They reach Temporal through package runs.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/daemon"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/internal/version"
	"github.com/sundown/sundown/spec"
)

// app is what all commands share.
type app struct {
	stdin, stderr *os.File
	stdout        *daemon.Output
	args          []string

	runs    runs.Client
	printer ui.Printer
	// json and markdown choose what goes to stdout.
	json, markdown bool

	// parsed tells a command's own errors from cobra's, which are all bad usage.
	parsed bool
	// lastShown is the latest report of the run that is being followed.
	lastShown spec.Report
	// answers are the lines typed at the terminal, once something has asked for one.
	answers <-chan string
}

// Main runs one command line, and returns its exit code.
func Main(args []string, stdin, stdout, stderr *os.File) int {
	a := &app{stdin: stdin, stdout: daemon.NewOutput(stdout), stderr: stderr, args: args}
	a.runs = runs.Client{
		SSH: ssh.NewPool(activities.Sources.Secret), Say: a.say,
		OnStop:           func() { a.say("%s", ui.Stopping(a.lastShown)) },
		OnEarlierFailure: func(report spec.Report) { a.printer.Outcome(stderr, report) },
	}
	defer a.runs.SSH.Close()
	ctx, root := daemon.SignalContext(), newRoot(a)
	root.SetArgs(args)
	root.SetOut(a.stdout)
	return int(a.exit(ctx, root.ExecuteContext(ctx)))
}

// say tells the person something, apart from the command's output.
func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stderr, ui.Text(fmt.Sprintf(format, args...)))
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "sundown",
		Short: "Take a Kubernetes cluster apart, completely and in the right order",
		Long: `Sundown drains a cluster's nodes, deletes it in Rancher, purges its hosts and
destroys their machines with Terraform. It changes nothing until it has proved
that it can finish, survives being killed, and removes only what you approved.

Exit codes:
  0  done, and verified        3  refused; nothing changed
  1  unexpected error          4  blocked; the same command resumes
  2  bad usage or spec         5  declined or cancelled
                             130  interrupted; the same command resumes`,
		Example: `  sundown plan       # check everything, and show what would go
  sundown destroy    # take it down; run it again to resume`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Cobra would check the flag groups only after this, and its errors must all come before parsed is set.
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := cmd.ValidateFlagGroups()
			if a.json && a.markdown {
				err = errors.New("--json and --markdown cannot be used together; leave one of them out")
			}
			a.parsed, a.runs.ReportInterruption = err == nil, a.json
			return err
		},
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the report as JSON on stdout")
	root.PersistentFlags().BoolVar(&a.printer.Verbose, "verbose", false, "name each container, mount and path, instead of counting them by kind")
	root.PersistentFlags().StringVar(&a.runs.Profile, "profile", "", "use the server in the temporal CLI's profile `NAME`, instead of the embedded one")

	addGroup(root, "Take things down:", newPreflight(a), newPlan(a), newDestroy(a), newPurge(a), newRemoveNode(a), newApply(a))
	addGroup(root, "Look at runs, approve or cancel them:", newStatus(a), newHistory(a), newApprove(a), newCancel(a))
	addGroup(root, "Run it for a team:", newServe(a), newEnv(a), newSchedule(a), newSweep(a))
	addGroup(root, "Write specs:", newInit(a), newSchema(a))
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
}
