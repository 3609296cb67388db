// Package cli holds the commands of sundown, one to a file. They reach Temporal through package runs.
package cli

import (
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/daemon"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/internal/version"
)

// app is what all commands share.
type app struct {
	stdin, stderr *os.File
	stdout        *ui.Output
	ssh           *ssh.Pool

	json    bool
	profile string

	// parsed tells a command's own errors from cobra's, which are all bad usage.
	parsed   bool
	announce sync.Once
	// attached is set once the command has started a run or turned to one.
	attached bool
	// answers are the lines typed at the terminal, once something has asked for one.
	answers <-chan string
}

// Main runs one command line, and returns its exit code.
func Main(args []string, stdin, stdout, stderr *os.File) int {
	a := &app{stdin: stdin, stdout: ui.NewOutput(stdout), stderr: stderr, ssh: ssh.NewPool(activities.Sources.Secret)}
	defer a.ssh.Close()
	ctx, root := daemon.SignalContext(), newRoot(a)
	root.SetArgs(args)
	root.SetOut(a.stdout)
	return a.exit(ctx, root.ExecuteContext(ctx))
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
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the report as JSON on stdout")
	root.PersistentFlags().StringVar(&a.profile, "profile", "", "use the server in the temporal CLI's profile `NAME`, instead of the embedded one")

	a.group(root, "Take things down:", newPreflight(a), newPlan(a), newDestroy(a), newPurge(a), newRemoveNode(a), newApply(a))
	a.group(root, "Look at runs and steer them:", newStatus(a), newApprove(a), newCancel(a))
	a.group(root, "Run it for a team:", newServe(a), newEnv(a), newSchedule(a), newSweep(a))
	a.group(root, "Write specs:", newInit(a), newSchema(a))
	return root
}

func (a *app) group(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		a.markParsed(command)
		root.AddCommand(command)
	}
}

func (a *app) markParsed(command *cobra.Command) {
	if run := command.RunE; run != nil {
		command.RunE = func(cmd *cobra.Command, args []string) error {
			a.parsed = true
			return run(cmd, args)
		}
	}
	for _, sub := range command.Commands() {
		a.markParsed(sub)
	}
}
