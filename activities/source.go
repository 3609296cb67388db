package activities

import (
	"context"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/source"
)

// ReadSource finds the nodes that nodesFrom stands for.
func (a *Activities) ReadSource(ctx context.Context, origin plan.Origin) (plan.Finding[plan.Source], error) {
	return inspect(ctx, "", func(ctx context.Context) (plan.Source, error) {
		return source.Nodes(ctx, origin)
	})
}
