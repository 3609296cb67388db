package terraform

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

const fixReplan = "find out why; to go on with what is there now, cancel this run and start a new one"

// perform holds the module, in the job's workspace, while body works on its state.
func (m *module) perform(ctx context.Context, job facts.TerraformJob, body func(*state) (facts.TerraformResult, error)) (result facts.TerraformResult, err error) {
	if m.workspace != job.Workspace {
		return result, problem(spec.CodeIdentityChanged, "set terraform.workspace to the approved one",
			"the Terraform workspace is %q, but %q was approved", m.workspace, job.Workspace)
	}
	m.prints = job.Secrets
	err = m.hold(ctx, claim, func(st *state) (err error) {
		m.progress("waiting for Terraform's plan")
		if err = checkSerial(job, st); err == nil {
			result, err = body(st)
		}
		return err
	})
	return result, err
}

// checkSerial refuses a stale copy of a local state, such as another worker may have. What
// the copy lacks would count as destroyed, or be created twice.
func checkSerial(j facts.TerraformJob, st *state) error {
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

// startedByJob reports whether the state can be the one that this job's own first apply brought into being.
func startedByJob(j facts.TerraformJob, st *state) bool {
	approved := approvedByKey(j)
	return j.Lineage == "" && !slices.ContainsFunc(st.objects, func(o *object) bool { return approved[o.key].Action == "" })
}

func approvedByKey(j facts.TerraformJob) map[key]facts.Change {
	approved := map[key]facts.Change{}
	for _, c := range j.Approved {
		approved[key{c.Address, c.Deposed}] = c
	}
	return approved
}

// uncreated returns the addresses at which the job creates something that the state does not have yet, or only half made.
func uncreated(j facts.TerraformJob, st *state) []string {
	var pending []string
	for _, c := range j.Approved {
		if o := st.byKey[key{address: c.Address}]; c.Action.Creates() && (o == nil || o.tainted || o.identity() == c.Identity) {
			pending = append(pending, c.Address)
		}
	}
	return pending
}

// triggeredReplacements asks again for each replacement that replace_triggered_by called for. Terraform sees
// the trigger only in the plan that changes it, which may have been applied with the machines.
func triggeredReplacements(j facts.TerraformJob, st *state, c *config) []tfexec.PlanOption {
	var opts []tfexec.PlanOption
	for _, was := range approvedByKey(j) {
		if o := st.byKey[key{address: was.Address}]; was.Triggered && o != nil && o.identity() == was.Identity && c.declares(o.addr) {
			opts = append(opts, tfexec.Replace(was.Address))
		}
	}
	return opts
}

// compareWithApproved returns the changes that the job lacks, or refuses those that would hit another object.
func compareWithApproved(j facts.TerraformJob, changes []facts.Change) (unapproved []facts.Change, err error) {
	approved := approvedByKey(j)
	var swapped []string
	for _, c := range changes {
		was, ok := approved[key{c.Address, c.Deposed}]
		if current := approved[key{address: c.Address}]; !ok && current.Action.Removes() && current.Identity == c.Identity {
			was, ok = current, true // set aside by its replacement, which was cut short
		}
		switch {
		case c.Action == facts.ActionOutput:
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
func covers(was, now facts.Change) bool {
	switch {
	case now.Revision != "" && now.Revision != was.Revision:
		return false
	case now.Action.Removes():
		return now.Identity == was.Identity && (now.Action == was.Action || now.Deposed != "")
	case now.Action == facts.ActionCreate, now.Action == facts.ActionUpdate && was.Action.Creates():
		return was.Action.Creates()
	}
	return now.Action == was.Action
}
