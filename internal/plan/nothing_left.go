package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// nothingLeft reports whether nothing is left to do. After a teardown the API server
// and the hosts no longer answer, which is otherwise a refusal. A system that does
// not answer counts as gone only when every system that does answer agrees.
func (f Findings) nothingLeft(p Plan) bool {
	if p.Cluster.ID != "" || p.KubernetesUID != "" || len(p.Terraform.Changes) > 0 || !f.sourceGone() ||
		len(f.Rancher.Problems)+len(f.Terraform.Problems) > 0 || f.Skips.Step(spec.StepDestroy) && f.Spec.Terraform != nil {
		return false
	}
	destroyed := machinesDestroyed(p.Terraform) || f.MissingOK && len(p.Terraform.Missing) > 0
	if f.Spec.Kubernetes != nil {
		hostsAgree := len(p.Nodes) > 0 || destroyed || len(f.Source.Problems) > 0
		// RKE takes the kubeconfig with it, and so does the destroy of a cluster whose state held it.
		removed := f.Kubernetes.Facts.Absent && (f.Spec.NodesFrom != "" || destroyed && f.Spec.Kubernetes.KubeconfigFrom != "")
		unreachable := onlyCodes(f.Kubernetes.Problems, spec.CodeKubernetesUnreachable)
		onRecord := (unreachable || f.Kubernetes.Facts.Absent) && f.tornDown(p)
		if !onRecord && (!hostsAgree || !removed && !unreachable) {
			return false
		}
	}
	return p.hostsGone(destroyed)
}

// machinesDestroyed reports whether a real state is about the machines that the configuration declares,
// so that it shows those to be gone which it lacks.
func machinesDestroyed(t facts.Terraform) bool {
	return t.Lineage != "" && t.TargetsMachines && len(t.Missing) == 0
}

// hostsGone reports whether every host is clean or, if their machines were destroyed, unreachable and without one.
func (p Plan) hostsGone(destroyed bool) bool {
	return !slices.ContainsFunc(p.Nodes, func(n Node) bool {
		return !n.clean() && (!destroyed || !n.unreachable() || p.holdsMachineOf(n))
	})
}

func (p Plan) holdsMachineOf(n Node) bool {
	return slices.ContainsFunc(p.Terraform.Machines, func(m facts.Machine) bool { return slices.Contains(n.Machines, m.Address) })
}

func (n Node) clean() bool {
	host := n.Scan.Facts
	return n.Scanned() && !n.scanFailed() && host.Remove.Total == 0 && !host.APIAnswers && host.RancherServer == ""
}

// unreachable reports whether the host was not heard from: it did not answer, or was not asked.
func (n Node) unreachable() bool {
	return !n.Scanned() && len(lists.Filter(n.Scan.Problems, isUnreachable)) == len(n.Scan.Problems)
}

var isUnreachable = hasCode(spec.CodeSSHNameNotFound, spec.CodeSSHRefused, spec.CodeSSHTimeout, spec.CodeSSHConnection)

// stateNotes say, for a run that has nothing to do, which state it read and what that still holds of the targets.
func (f Findings) stateNotes(p Plan) []string {
	if len(p.Steps) > 0 || !f.readState() {
		return nil
	}
	notes := []string{"Sundown read " + f.stateName()}
	if needed := p.Terraform.Needed; len(needed) > 0 {
		notes = append(notes, "these stay, since something that is kept depends on them; to destroy one, name it in terraform.targets: "+few(needed))
	}
	return notes
}

func (p Plan) unreachableHostsNote() []string {
	silent := lists.Filter(p.Nodes, Node.unreachable)
	if len(silent) == 0 {
		return nil
	}
	if !contactsHosts(p.Spec) {
		return []string{"not checked, since purge.scope is none and Terraform no longer has their machines: " + few(NodeNames(silent))}
	}
	return []string{"not checked, since they do not answer and Terraform no longer has their machines: " + few(NodeNames(silent))}
}

func onlyCodes(problems []spec.Problem, codes ...spec.Code) bool {
	return !slices.ContainsFunc(problems, func(p spec.Problem) bool { return !slices.Contains(codes, p.Code) })
}
