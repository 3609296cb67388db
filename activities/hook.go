package activities

import (
	"context"
	"io"
	"maps"

	"golang.org/x/sync/singleflight"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/hook"
	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/internal/rancher"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/terraform"
	"github.com/sundown/sundown/spec"
)

// HookInput is one hook for one node or resource.
type HookInput struct {
	Hook  spec.Hook         `json:"hook"`
	Facts facts.HookContext `json:"facts"`
	// Host is set for a hook that runs on the node.
	Host HostInput `json:"host,omitzero"`
	// The rest says where the secrets are that the hook could print.
	Terraform *spec.Terraform `json:"terraform,omitempty"`
	Rancher   *spec.Rancher   `json:"rancher,omitempty"`
	Secrets   secret.Prints   `json:"secrets,omitzero"`
}

// HookResult is what a hook that succeeded leaves on record.
type HookResult struct {
	Output string `json:"output,omitempty"`
}

// RunHook runs a command from the spec. One that fails is not retried automatically.
func (a *Activities) RunHook(ctx context.Context, in HookInput) (HookResult, error) {
	return withHeartbeat(ctx, in.Facts.Node, func(ctx context.Context, p *heartbeat) (result HookResult, err error) {
		p.setWaiting("waiting for the hook " + in.Hook.Name)
		if in.Hook.RunsOnNode() {
			shell := func(ctx context.Context, script string, output io.Writer) (int, error) {
				return host.RunScript(ctx, a.SSH.Remote(), in.Host.Access, in.Host.Pin, script, output)
			}
			result.Output, err = hook.OnNode(ctx, shell, in.Hook, in.Facts, in.redact)
		} else {
			result.Output, err = hook.OnWorker(ctx, in.Hook, in.Facts, in.redact)
		}
		return result, err
	})
}

// stateReads lets the hooks of many nodes share one pull of the state.
var stateReads singleflight.Group

// redact removes the secrets from the output, and withholds all of it if they are not known.
func (in HookInput) redact(ctx context.Context, output string) string {
	secrets := secret.Set{}
	if in.Terraform != nil && output != "" {
		shared, err, _ := stateReads.Do(in.Terraform.Dir+"\x00"+in.Terraform.Workspace, func() (any, error) { return terraform.Secrets(ctx, *in.Terraform) })
		if err != nil {
			return "(withheld: Terraform's state cannot be read, so its secrets are not known)"
		}
		maps.Copy(secrets, shared.(secret.Set))
	}
	if in.Rancher != nil {
		rancher.AddToken(secrets, *in.Rancher)
	}
	secrets.AddEnvironment()
	secrets.Recall(in.Secrets, output)
	return secrets.Redact(output)
}
