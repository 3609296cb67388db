package terraform

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/spec"
)

// Job is what was approved, from the facts of an inspection.
type Job struct {
	Lineage   string        `json:"lineage,omitempty"`
	Workspace string        `json:"workspace,omitempty"`
	Approved  []plan.Change `json:"approved,omitempty"`
	// Serial is the newest version of the state that the run has seen.
	Serial uint64 `json:"serial,omitempty"`
	// Configuration and Secrets are as in the facts.
	Configuration string        `json:"configuration,omitempty"`
	Secrets       secret.Prints `json:"secrets,omitzero"`
	// InClusterOnly limits Destroy to the resources that live inside a cluster.
	InClusterOnly bool `json:"inClusterOnly,omitempty"`
	// Machines take the place of the spec's targets in Destroy, as they do in InspectMachines.
	Machines []string `json:"machines,omitempty"`
	// ClusterDeleted is set once Rancher has accepted the cluster's deletion, which takes its resources there along.
	ClusterDeleted bool `json:"clusterDeleted,omitempty"`
	// NotFound is what Apply may take to be gone.
	NotFound []string `json:"notFound,omitempty"`

	ledger *Ledger
}

// Result is what one call of Destroy or Apply did.
type Result struct {
	// Destroyed counts the objects that this call destroyed.
	Destroyed int `json:"destroyed"`
	// Spared are the approved addresses that Destroy left alone, since they may not go unnamed.
	Spared []string `json:"spared,omitempty"`
	// Applied counts the changes that Apply made.
	Applied int `json:"applied,omitempty"`
	// Serial is the state's after those changes.
	Serial uint64 `json:"serial,omitempty"`
	// Unapproved are planned changes that the job lacks. If there are any, nothing was applied.
	Unapproved []plan.Change `json:"unapproved,omitempty"`
	// Reconfigured is the configuration's digest, if that is not the job's. Then, too, nothing was applied.
	Reconfigured string `json:"reconfigured,omitempty"`
	// NotFound is what a provider does not find, and the job does not account for. If there is any, nothing was applied.
	NotFound []plan.Change `json:"notFound,omitempty"`
	// Seeing are then the providers that did find something.
	Seeing []string `json:"seeing,omitempty"`
	// Statuses are the last in the job's ledger.
	Statuses Statuses `json:"statuses,omitempty"`
}

// NeedsApproval reports whether the call found more to do than the job allows.
func (r Result) NeedsApproval() bool { return len(r.Unapproved) > 0 || r.Reconfigured != "" }

// Stopped reports whether nothing was applied, because the run has something to decide first.
func (r Result) Stopped() bool { return r.NeedsApproval() || len(r.NotFound) > 0 }

const fixReplan = "find out why; to go on with what is there now, cancel this run and start a new one"

// perform holds the module, in the job's workspace, while body works on its state.
func (m *module) perform(ctx context.Context, job Job, body func(*state) (Result, error)) (result Result, err error) {
	if m.workspace != job.Workspace {
		return result, problem(spec.CodeIdentityChanged, "set terraform.workspace to the approved one",
			"the Terraform workspace is %q, but %q was approved", m.workspace, job.Workspace)
	}
	m.prints = job.Secrets
	err = m.hold(ctx, claim, func(st *state) (err error) {
		m.progress("waiting for Terraform's plan")
		if err = job.checkSerial(st); err == nil {
			result, err = body(st)
		}
		return err
	})
	return result, err
}

// checkSerial refuses a stale copy of a local state, such as another worker may have. What
// the copy lacks would count as destroyed, or be created twice.
func (j Job) checkSerial(st *state) error {
	if st.serial >= j.Serial || j.Lineage != "" && j.Lineage != st.lineage {
		return nil // serials of two lineages say nothing of each other
	}
	return problem(spec.CodeIdentityChanged, "give every worker the same, current state, in a remote backend or one shared folder; then retry",
		"this Terraform state is older than the one that the run has seen: its serial is %d, not %d", st.serial, j.Serial)
}

func checkLineage(st *state, approved string) error {
	if st.lineage == approved {
		return nil
	}
	return problem(spec.CodeIdentityChanged, fixReplan,
		"this is not the Terraform state that was approved: its lineage is %q, not %q", st.lineage, approved)
}

// began reports whether the state can be the one that this job's own first apply brought into being.
func (j Job) began(st *state) bool {
	approved := j.byKey()
	return j.Lineage == "" && !slices.ContainsFunc(st.objects, func(o *object) bool { return approved[o.key].Action == "" })
}

func (j Job) byKey() map[key]plan.Change {
	approved := map[key]plan.Change{}
	for _, c := range j.Approved {
		approved[key{c.Address, c.Deposed}] = c
	}
	return approved
}

// uncreated returns the addresses at which the job creates something that the state does not have yet, or only half made.
func (j Job) uncreated(st *state) []string {
	var pending []string
	for _, c := range j.Approved {
		if o := st.byKey[key{address: c.Address}]; c.Action.Creates() && (o == nil || o.tainted || o.identity() == c.Identity) {
			pending = append(pending, c.Address)
		}
	}
	return pending
}

// triggered asks again for each replacement that replace_triggered_by called for. Terraform sees
// the trigger only in the plan that changes it, which may have been applied with the machines.
func (j Job) triggered(st *state, c *config) []tfexec.PlanOption {
	var opts []tfexec.PlanOption
	for _, was := range j.byKey() {
		if o := st.byKey[key{address: was.Address}]; was.Triggered && o != nil && o.identity() == was.Identity && c.declares(o.addr) {
			opts = append(opts, tfexec.Replace(was.Address))
		}
	}
	return opts
}

// compare returns the changes that the job lacks, or refuses those that would hit another object.
func (j Job) compare(changes []plan.Change) (unapproved []plan.Change, err error) {
	approved := j.byKey()
	var swapped []string
	for _, c := range changes {
		was, ok := approved[key{c.Address, c.Deposed}]
		if current := approved[key{address: c.Address}]; !ok && current.Action.Removes() && current.Identity == c.Identity {
			was, ok = current, true // set aside by its replacement, which was cut short
		}
		switch {
		case c.Action == plan.ActionOutput:
		case ok && !was.Action.Creates() && c.Identity != "" && was.Identity != c.Identity:
			swapped = append(swapped, c.Address)
		case !ok || !covers(was, c):
			unapproved = append(unapproved, c)
		}
	}
	if len(swapped) > 0 {
		return nil, problem(spec.CodeIdentityChanged, fixReplan, "the id, name or UUID is not what was approved for %s", few(swapped))
	}
	return unapproved, nil
}

// covers reports whether now is the approved change, or what is left of it.
func covers(was, now plan.Change) bool {
	switch {
	case now.Revision != "" && now.Revision != was.Revision:
		return false
	case now.Action.Removes():
		return now.Identity == was.Identity && (now.Action == was.Action || now.Deposed != "")
	case now.Action == plan.ActionCreate, now.Action == plan.ActionUpdate && was.Action.Creates():
		return was.Action.Creates()
	}
	return now.Action == was.Action
}
