package workflows

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// BenchmarkReport makes the report that the largest run waits with. Each status query asks for one.
func BenchmarkReport(b *testing.B) {
	for _, name := range []string{"plain", "rescue"} {
		b.Run(name, func(b *testing.B) {
			r := largest()
			r.state, r.status, r.problems, r.journal = planning, spec.StatusWaiting, nil, newJournal(nil, nil)
			for i, n := range r.plan.Nodes {
				r.plan.Terraform.Changes[5*i] = facts.Change{Address: n.Machines[0], Action: facts.ActionDelete}
			}
			if name == "rescue" {
				r.plan.Spec.Rescue = &spec.Rescue{Dir: "/backups"}
				r.plan.Spec.Hooks = []spec.Hook{{Name: "hook-0", Before: spec.BeforeStart, Once: true}}
			}
			for b.Loop() {
				r.plan = r.plan.WithCache() // as for a run's first report
				require.Len(b, r.report().Nodes, facts.MaxNodes)
			}
		})
	}
}
