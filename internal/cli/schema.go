package cli

import (
	"github.com/spf13/cobra"

	"github.com/sundown/sundown/spec"
)

func newSchema(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the spec's JSON Schema, for editors",
		Example: `  sundown schema > sundown.schema.json`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(spec.Schema())
			return err
		},
	}
}
