package cli

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/manual"
)

//go:generate go test -run TestTheCommandReferenceIsCurrent -update

var rewrite = flag.Bool("update", false, "rewrite docs/commands.md")

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	want := reference(newRoot(&app{}))
	if *rewrite {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
	}
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, want, string(got), "%s is stale: run go generate ./internal/cli", path)
}

const referenceHead = `# Commands

<!-- Written from the help texts by: go generate ./internal/cli -->

This is what ~--help~ prints. See also [exit codes](report.md), [shell completion](install.md#completion), and
[the flags of ~sundown-worker~](team.md#flags-of-both).

| Command | Does |
|---|---|
`

// reference is one page, where cobra's own generator writes a page for each command.
func reference(root *cobra.Command) string {
	var index, sections strings.Builder
	for _, cmd := range leaves(root) {
		path := cmd.CommandPath()
		fmt.Fprintf(&index, "| [`%s`](#%s) | %s |\n", strings.TrimPrefix(path, "sundown "), manual.Anchor(path), cmd.Short)
		fmt.Fprintf(&sections, "\n## %s\n\n```\n%s\n```\n\n%s\n\n```sh%s\n```\n%s", path, cmd.UseLine(),
			cmp.Or(cmd.Long, cmd.Short+"."), strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"), flagTable(cmd.LocalFlags()))
	}
	return strings.ReplaceAll(referenceHead, "~", "`") + index.String() +
		"\nEvery command takes these:\n" + flagTable(root.PersistentFlags()) + sections.String()
}

// leaves lists the commands that do something, in the order of the help.
func leaves(cmd *cobra.Command) (all []*cobra.Command) {
	if !cmd.HasSubCommands() {
		return []*cobra.Command{cmd}
	}
	for _, sub := range cmd.Commands() {
		all = append(all, leaves(sub)...)
	}
	return all
}

func flagTable(flags *pflag.FlagSet) string {
	var rows strings.Builder
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		switch f.DefValue {
		case "", "false", "[]":
		default:
			usage += " (default `" + f.DefValue + "`)"
		}
		fmt.Fprintf(&rows, "| `%s` | %s |\n", name, usage)
	})
	if rows.Len() == 0 {
		return ""
	}
	return "\n| Flag | Meaning |\n|---|---|\n" + rows.String()
}
