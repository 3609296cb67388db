package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/syntax"

	"github.com/sundown/sundown/test/lab/manual"
)

// The reference is part of the manual, so this covers the examples in the help too.
func TestEveryCommandLineInTheManualParses(t *testing.T) {
	lines := 0
	check := func(page, script string, parse func([]string) error) {
		for _, args := range invocations(t, script) {
			lines++
			assert.NoError(t, parse(args), "%s: sundown %s", page, strings.Join(args, " "))
		}
	}
	for _, page := range manual.Pages(t, "../..") {
		for _, block := range page.Blocks {
			if block.Language == "sh" {
				check(page.Path, block.Text, parseWhole)
			}
		}
		for _, span := range page.Spans {
			if strings.Contains(span, "sundown ") {
				check(page.Path, span, parseMention)
			}
		}
	}
	assert.NotZero(t, lines)
}

func TestWrongCommandLinesDoNotParse(t *testing.T) {
	for _, script := range []string{
		"sundown demolish", "sundown schedule make", `eval "$(sundown env --shell)"`, "true && A=b sundown approve",
		"sundown plan -f a.yaml --cluster a | cat", "sundown completion csh",
	} {
		assert.Error(t, parseWhole(invocations(t, script)[0]), script)
	}
}

// invocations returns the arguments of each sundown in a script, with any quotes still on them.
func invocations(t *testing.T, script string) (all [][]string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	require.NoError(t, err, script)
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "sundown" {
			var args []string
			for _, word := range call.Args[1:] {
				args = append(args, script[word.Pos().Offset():word.End().Offset()])
			}
			all = append(all, args)
		}
		return true
	})
	return all
}

func parseWhole(args []string) error {
	cmd, err := parseCommand(args)
	if err != nil {
		return err
	}
	return cmp.Or(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

// parseMention lets a sentence leave out arguments, and the last flag's value.
func parseMention(args []string) error {
	_, err := parseCommand(args)
	if _, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return nil
	}
	return err
}

func parseCommand(args []string) (*cobra.Command, error) {
	root := newRoot(&app{})
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(slices.Clone(args))
	if err != nil {
		return nil, err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err = cmd.ParseFlags(rest); err == nil && cmd.HasSubCommands() && cmd.Flags().NArg() > 0 {
		err = fmt.Errorf("unknown command %s", cmd.Flags().Arg(0))
	}
	return cmd, err
}
