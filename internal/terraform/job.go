package terraform

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/config"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// withJobState calls body with the state, unless that is in another workspace or older than the job's.
func withJobState(ctx context.Context, tf *cli.Runner, job facts.TerraformJob, body func(*state.State) (facts.TerraformResult, error)) (result facts.TerraformResult, err error) {
	tf.ApprovedWorkspace, tf.Fingerprints = job.Workspace, job.Secrets
	err = tf.Open(ctx, cli.Exclusive, func(st *state.State) (err error) {
		tf.Progress("waiting for Terraform's plan")
		if err = checkSerial(job, st); err == nil {
			result, err = body(st)
		}
		return err
	})
	return result, err
}

// checkSerial refuses a stale copy of a local state, such as another worker may have. What
// the copy lacks would count as destroyed, or be created twice.
func checkSerial(j facts.TerraformJob, st *state.State) error {
	if st.Serial >= j.Serial || j.Lineage != "" && j.Lineage != st.Lineage {
		return nil // serials of two lineages say nothing of each other
	}
	return fault.New(spec.CodeIdentityChanged, "give every worker the same, current state, in a remote backend or one shared folder; then retry",
		"this Terraform state is older than the one that the run has seen: its serial is %d, not %d", st.Serial, j.Serial)
}

// createdByJob reports whether the job's own first apply may have created this state.
func createdByJob(j facts.TerraformJob, st *state.State) bool {
	approved := state.ApprovedByKey(j)
	return j.Lineage == "" && !slices.ContainsFunc(st.Instances, func(o *state.Instance) bool { return approved[o.Key].Action == "" })
}

// pendingCreates returns the addresses at which the job creates something that the state does not have yet, or only half made.
func pendingCreates(j facts.TerraformJob, st *state.State) []string {
	var pending []string
	for _, c := range j.Approved {
		if o := st.ByKey[state.Key{Address: c.Address}]; c.Action.Creates() && (o == nil || o.Tainted || o.Identity() == c.Identity) {
			pending = append(pending, c.Address)
		}
	}
	return pending
}

// triggeredReplacements asks again for each replacement that replace_triggered_by called for. Terraform sees
// the trigger only in the plan that changes it, which may have been applied with the machines.
func triggeredReplacements(j facts.TerraformJob, st *state.State, c *config.Config) []tfexec.PlanOption {
	var opts []tfexec.PlanOption
	for _, was := range state.ApprovedByKey(j) {
		if o := st.ByKey[state.Key{Address: was.Address}]; was.Triggered && o != nil && o.Identity() == was.Identity && c.Declares(o.Addr) {
			opts = append(opts, tfexec.Replace(was.Address))
		}
	}
	return opts
}

// compareWithApproved returns the changes that the job lacks, or refuses those that would hit another instance.
func compareWithApproved(j facts.TerraformJob, changes []facts.Change) (unapproved []facts.Change, err error) {
	approved := state.ApprovedByKey(j)
	var swapped []string
	for _, c := range changes {
		was, ok := approved[state.KeyOf(c)]
		if current := approved[state.Key{Address: c.Address}]; !ok && current.Action.Removes() && current.Identity == c.Identity {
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
		return nil, fault.New(spec.CodeIdentityChanged, state.FixChanged, "the id, name or UUID is not what was approved for %s", few(swapped))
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

// changedDigest returns the configuration's digest if that is not the approved one, and else "".
func changedDigest(tf *cli.Runner, approved string) string {
	if now := tf.Digest(tf.Config.Reload()); approved != "" && now != approved {
		return now
	}
	return ""
}
