package activities

import (
	"context"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/source"
)

// ReadSource finds the nodes that nodesFrom stands for.
func (a *Activities) ReadSource(ctx context.Context, origin facts.Origin) (facts.Finding[facts.Source], error) {
	return inspect(ctx, "", func(ctx context.Context) (facts.Source, error) {
		return source.Nodes(ctx, origin)
	})
}
