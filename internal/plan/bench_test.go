package plan

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// BenchmarkDecide is all that a workflow asks of this package between two activities. Temporal
// gives that five seconds. Where the cluster stays, half its nodes go. Each has five resources.
func BenchmarkDecide(b *testing.B) {
	for _, goal := range []Goal{Teardown, RemoveNode, Apply} {
		for _, nodes := range []int{facts.MaxNodes / 10, facts.MaxNodes} {
			b.Run(fmt.Sprint(goal, "/", nodes), func(b *testing.B) {
				f := healthy(nodes)
				f.Spec.Hooks = []spec.Hook{{Name: "detach", Resource: "module.nodes", Run: "true"}}
				leaving, t := nodes, &f.Terraform.Facts
				if f.Goal = goal; goal != Teardown {
					leaving /= 2
				}
				t.Changes = t.Changes[:leaving]
				for i := range leaving {
					f.Spec.Nodes[i].Resources = []string{vm(i)}
					if goal == RemoveNode {
						f.Named = append(f.Named, ip(i))
					}
					for j := range 4 {
						t.Changes = append(t.Changes, facts.Change{Address: fmt.Sprintf("module.nodes.aws_ebs_volume.disk%d[%d]", j, i), Action: facts.ActionDelete, Owner: vm(i)})
					}
				}
				for b.Loop() {
					f := f
					if goal != Teardown {
						f.ChooseLeavingNodes()
					}
					p, problems := Decide(f)
					require.Empty(b, problems)
					require.Len(b, p.Nodes, leaving)
					amended, err := p.Amend(p.Spec, Skips{}, nothingFinished)
					require.NoError(b, err)
					require.Empty(b, amended.Unapproved(p))
					require.Empty(b, amended.Skipped())
				}
			})
		}
	}
}
