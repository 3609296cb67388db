package activities

import (
	"cmp"
	"context"
	"errors"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/terraform"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// InspectTerraformInput is a root module, and the addresses that the rest of the spec gives in it.
type InspectTerraformInput struct {
	spec.Terraform
	Names []facts.ResourceName `json:"names,omitempty"`
}

// InspectDestroy makes a trial destroy plan.
func (a *Activities) InspectDestroy(ctx context.Context, in InspectTerraformInput) (facts.Finding[facts.Terraform], error) {
	return inspect(ctx, "", func(ctx context.Context) (facts.Terraform, error) {
		return terraform.Inspect(ctx, in.Terraform, in.Names...)
	})
}

// ListMachines reads the machines and clusters in the state.
func (a *Activities) ListMachines(ctx context.Context, config spec.Terraform) (facts.Finding[facts.Terraform], error) {
	return inspect(ctx, "", func(ctx context.Context) (facts.Terraform, error) {
		return terraform.List(ctx, config)
	})
}

// InspectMachinesInput is a root module and the addresses of the machines that are to leave it.
type InspectMachinesInput struct {
	Terraform spec.Terraform       `json:"terraform"`
	Machines  []string             `json:"machines"`
	Names     []facts.ResourceName `json:"names,omitempty"`
}

// InspectMachines makes a trial destroy plan for some machines and their own resources.
func (a *Activities) InspectMachines(ctx context.Context, in InspectMachinesInput) (facts.Finding[facts.Terraform], error) {
	return inspect(ctx, "", func(ctx context.Context) (facts.Terraform, error) {
		return terraform.InspectMachines(ctx, in.Terraform, in.Machines, in.Names...)
	})
}

// InspectApply makes an ordinary plan of the whole configuration.
func (a *Activities) InspectApply(ctx context.Context, in InspectTerraformInput) (facts.Finding[facts.Terraform], error) {
	return inspect(ctx, "", func(ctx context.Context) (facts.Terraform, error) {
		return planApply(ctx, in.Terraform, in.Names...)
	})
}

// ReadPlannedNodes plans again once the machines exist, when every node must have its address.
func (a *Activities) ReadPlannedNodes(ctx context.Context, config spec.Terraform) (facts.Terraform, error) {
	return withHeartbeat(ctx, "", func(ctx context.Context, _ *heartbeat) (facts.Terraform, error) {
		found, err := planApply(ctx, config)
		if err == nil && len(found.Unknown) > 0 {
			err = spec.Problem{Code: spec.CodeTerraformPlan,
				Message: "the machines exist, and yet the address of the node " + found.Unknown[0] + " is not known",
				Fix:     "apply what that address comes from with `terraform apply -target`, then run the same command again"}
		}
		return facts.Terraform{Planned: found.Planned, Machines: found.Machines, NewMachines: found.NewMachines}, err
	})
}

// planApply adds the nodes of every planned rke_cluster to the plan's facts.
func planApply(ctx context.Context, config spec.Terraform, names ...facts.ResourceName) (facts.Terraform, error) {
	seen, saved, err := terraform.InspectApply(ctx, config, names...)
	if err != nil {
		return seen, err
	}
	origin := facts.OriginOf(spec.Spec{Terraform: &config}, config.Dir)
	for _, origin.Resource = range state.PlannedRKEs(saved) {
		nodes, unchecked, nodesErr := Sources.Planned(saved, origin)
		seen.Planned, err = append(seen.Planned, nodes...), errors.Join(err, nodesErr)
		for _, problem := range unchecked {
			seen.Unknown = append(seen.Unknown, cmp.Or(problem.Node, "those of "+origin.Resource))
		}
	}
	return seen, err
}

// DestroyInput is a root module and what may be destroyed in it.
type DestroyInput struct {
	Terraform spec.Terraform     `json:"terraform"`
	Job       facts.TerraformJob `json:"job"`
}

// DestroyResources plans, checks and applies in one activity, since a plan file
// on one worker is of no use to the next.
func (a *Activities) DestroyResources(ctx context.Context, in DestroyInput) (facts.TerraformResult, error) {
	return withHeartbeat(ctx, "", func(ctx context.Context, p *heartbeat) (facts.TerraformResult, error) {
		ctx, cancel := ignoringLostHeartbeats(ctx)
		defer cancel()
		note := func(statuses facts.Statuses) { p.update(func(progress *Progress) { progress.Statuses = statuses }) }
		checkpoint := terraform.Checkpoint{
			Repeated: activity.GetInfo(ctx).Attempt > 1, Earlier: p.read().Statuses, Note: note,
			Save: func(statuses facts.Statuses) error {
				note(statuses)
				return p.save(ctx)
			},
		}
		result, err := terraform.Destroy(ctx, in.Terraform, in.Job, checkpoint, p.setWaiting)
		result.Statuses = p.read().Statuses
		return result, err
	})
}

// ApplyInput is a root module and what may be changed in it.
type ApplyInput struct {
	Terraform spec.Terraform     `json:"terraform"`
	Job       facts.TerraformJob `json:"job"`
	// MachinesOnly stops at the new machines and what they need, and leaves the cluster alone.
	MachinesOnly bool `json:"machinesOnly,omitempty"`
	// Repeated is set when the call before this one was cancelled, and so is not among its attempts.
	Repeated bool `json:"repeated,omitempty"`
}

// ApplyChanges plans, checks and applies. Only a first attempt creates anything:
// a later one cannot know what the one before it left unrecorded.
func (a *Activities) ApplyChanges(ctx context.Context, in ApplyInput) (facts.TerraformResult, error) {
	pass := terraform.Pass{MachinesOnly: in.MachinesOnly, Repeated: in.Repeated || activity.GetInfo(ctx).Attempt > 1}
	return withHeartbeat(ctx, "", func(ctx context.Context, p *heartbeat) (facts.TerraformResult, error) {
		ctx, cancel := ignoringLostHeartbeats(ctx)
		defer cancel()
		return terraform.Apply(ctx, in.Terraform, in.Job, pass, p.setWaiting)
	})
}

// ignoringLostHeartbeats returns a context that only a real cancel or the worker's stop ends.
// A lost heartbeat ends ctx too, and is no reason to interrupt an apply.
func ignoringLostHeartbeats(ctx context.Context) (context.Context, context.CancelFunc) {
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		if cause := context.Cause(ctx); !temporal.IsCanceledError(cause) && !errors.Is(cause, errStopping) {
			select {
			case <-activity.GetWorkerStopChannel(ctx):
			case <-detached.Done():
			}
		}
		cancel()
	})
	return detached, cancel
}

// StateIdentity tells one Terraform state from another.
type StateIdentity struct {
	Lineage   string `json:"lineage,omitempty"`
	Workspace string `json:"workspace,omitempty"`
}

// IdentifyState finds the state that a Terraform folder leads to now.
func (a *Activities) IdentifyState(ctx context.Context, config spec.Terraform) (StateIdentity, error) {
	found, err := terraform.List(ctx, config)
	return StateIdentity{Lineage: found.Lineage, Workspace: found.Workspace}, classify(ctx, err, Progress{})
}
