package activities

import (
	"context"

	"github.com/sundown/sundown/internal/hook"
	"github.com/sundown/sundown/spec"
)

// HookInput is one hook for one node or resource.
type HookInput struct {
	Hook  spec.Hook  `json:"hook"`
	Facts hook.Facts `json:"facts"`
	// Host is set for a hook that runs on the node.
	Host HostInput `json:"host,omitzero"`
}

// RunHook runs a command from the spec. One that fails is not repeated unasked.
func (a *Activities) RunHook(ctx context.Context, in HookInput) error {
	return do(ctx, in.Facts.Node, func(ctx context.Context, p *pulse) error {
		p.waiting("waiting for the hook " + in.Hook.Name)
		if in.Hook.RunsOnNode() {
			return hook.OnNode(ctx, a.SSH, in.Host.Access, in.Host.Pin, in.Hook, in.Facts)
		}
		return hook.OnWorker(ctx, in.Hook, in.Facts)
	})
}
