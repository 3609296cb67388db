package facts

import (
	"github.com/sundown/sundown/internal/secret"
)

// TerraformJob is what was approved, from the facts of an inspection.
type TerraformJob struct {
	Lineage   string   `json:"lineage,omitempty"`
	Workspace string   `json:"workspace,omitempty"`
	Approved  []Change `json:"approved,omitempty"`
	// Serial is the newest version of the state that the run has seen.
	Serial uint64 `json:"serial,omitempty"`
	// Configuration and Secrets are as in the facts.
	Configuration string        `json:"configuration,omitempty"`
	Secrets       secret.Prints `json:"secrets,omitzero"`
	// InClusterOnly limits Destroy to the changes that are due by Part, and so go while the cluster answers.
	InClusterOnly bool  `json:"inClusterOnly,omitempty"`
	Part          Order `json:"part,omitempty"`
	// Machines take the place of the spec's targets in Destroy, as they do in InspectMachines.
	Machines []string `json:"machines,omitempty"`
	// ClusterDeleted is set once Rancher has accepted the cluster's deletion, which takes its resources there along.
	ClusterDeleted bool `json:"clusterDeleted,omitempty"`
	// NotFound is what Apply may take to be gone.
	NotFound []string `json:"notFound,omitempty"`
}

// TerraformResult is what one call of Destroy or Apply did.
type TerraformResult struct {
	// Destroyed counts the objects that this call destroyed.
	Destroyed int `json:"destroyed"`
	// Kept are the approved addresses that Destroy kept, since they are no longer selected.
	Kept []string `json:"spared,omitempty"`
	// Applied counts the changes that Apply made.
	Applied int `json:"applied,omitempty"`
	// Serial is the state's after those changes.
	Serial uint64 `json:"serial,omitempty"`
	// Unapproved are planned changes that the job lacks. If there are any, nothing was applied.
	Unapproved []Change `json:"unapproved,omitempty"`
	// Reconfigured is the configuration's digest, if that is not the job's. Then, too, nothing was applied.
	Reconfigured string `json:"reconfigured,omitempty"`
	// NotFound is what a provider does not find, and the job does not account for. If there is any, nothing was applied.
	NotFound []Change `json:"notFound,omitempty"`
	// Seeing are then the provider configurations that did find something.
	Seeing []string `json:"seeing,omitempty"`
	// Statuses are the last that Destroy recorded.
	Statuses Statuses `json:"statuses,omitempty"`
}

// NeedsApproval reports whether the call found more to do than the job allows.
func (r TerraformResult) NeedsApproval() bool { return len(r.Unapproved) > 0 || r.Reconfigured != "" }

// Stopped reports whether nothing was applied, because the run has something to decide first.
func (r TerraformResult) Stopped() bool { return r.NeedsApproval() || len(r.NotFound) > 0 }

// Statuses has one for each of a job's approved changes, in their order.
type Statuses []ChangeStatus

// ResourceName is an address that a spec gives. Hook or Node says where; with neither it is a target.
type ResourceName struct {
	Address string `json:"address"`
	Hook    string `json:"hook,omitempty"`
	Node    string `json:"node,omitempty"`
}
