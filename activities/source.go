package activities

import (
	"context"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/source"
	"github.com/sundown/sundown/internal/terraform"
)

// Sources reads the sources of nodes and keys. There is one for the process, so that its cache serves every login.
var Sources = &source.Reader{
	IsRoot: terraform.IsRoot, UsesOpenTofu: terraform.InitialisedByOpenTofu, ReadFolder: terraform.ReadFolder, PlanRKE: terraform.PlanRKE,
}

// ReadSource finds the nodes that nodesFrom stands for.
func (a *Activities) ReadSource(ctx context.Context, origin facts.Origin) (facts.Finding[facts.Source], error) {
	return inspect(ctx, "", func(ctx context.Context) (facts.Source, error) {
		return Sources.Nodes(ctx, origin)
	})
}
