package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

const skipRescue = "--skip " + string(spec.StepRescue)

// Rescues reports whether preflight has to prove that backups can be copied.
func (f Findings) Rescues() bool {
	return f.Spec.Rescue != nil && !f.Skips.Step(spec.StepRescue) && !f.BeforeApply
}

// nodesToRescue returns the nodes that would lose their backups, whether or not they have any yet: a hook may be about to make one.
func (p Plan) nodesToRescue() []Node {
	if p.Spec.Rescue == nil || len(p.Steps) == 0 {
		return nil
	}
	machineOf := p.machineFates(false)
	return lists.Filter(p.Nodes, func(n Node) bool {
		// Rancher's clean-up is turned on by a flag, which can change until the delete.
		n.Member.NoCleanUp = false
		// A worker that Sundown does not log in to is taken to have none.
		return (machineOf(n).goes || p.cleanedUp(n, false)) && (n.Scanned() || !n.hasRole(spec.RoleWorker) || !n.isMember())
	})
}

// ToRescue returns, by node, what the rescue would copy from the hosts as preflight found them.
func (p Plan) ToRescue() map[string]facts.Rescued {
	planned := map[string]facts.Rescued{}
	if p.Includes(spec.StepRescue) {
		for _, n := range p.NodesFor(spec.StepRescue) {
			planned[n.Name] = facts.Rescued{Folder: p.Spec.Rescue.Dir, Files: n.Scan.Facts.Backups.Facts.Files}
		}
	}
	return planned
}

// rescuedByTheEnd returns a function that says whether a node's backups have been copied by the end of the run.
func (p Plan) rescuedByTheEnd(run Progress) func(Node) bool {
	planned := p.ToRescue()
	return func(n Node) bool {
		_, done := run.Rescued[n.Name]
		_, toCome := planned[n.Name]
		return done || toCome && !run.Cancelled
	}
}

func (p Plan) rescueNotes() []string {
	if p.Spec.Rescue == nil || len(p.Steps) == 0 || p.Includes(spec.StepRescue) {
		return nil
	}
	return []string{"rescue copies nothing: this plan takes the snapshots and tokens of no host"}
}

// checkRescue proves that each host's backups can be read, and that there is room for them all.
func (f Findings) checkRescue(p Plan) []spec.Problem {
	if !f.Rescues() || !p.Includes(spec.StepRescue) {
		return nil
	}
	problems := f.RescueDir.Problems
	var bytes uint64
	for _, n := range p.NodesFor(spec.StepRescue) {
		backups := n.Scan.Facts.Backups
		bytes += backups.Facts.Bytes
		for _, problem := range backups.Problems {
			problem.Node = n.Name
			problems = append(problems, problem)
		}
		if !n.Scanned() && !n.scanFailed() {
			problems = append(problems, spec.Problem{Node: n.Name, Code: spec.CodeRescueFailed,
				Message: "its snapshots and tokens would be lost, and Sundown does not log in to this host: " + cmp.Or(deadOrOwned(p, n), "its purge is skipped"),
				Fix:     fmt.Sprintf("copy them yourself, and then add %s:%s", skipRescue, n.Name)})
		}
	}
	if free := f.RescueDir.Facts.Free; len(f.RescueDir.Problems) == 0 && bytes > free {
		problems = append(problems, spec.Problem{Code: spec.CodeRescueFailed,
			Message: fmt.Sprintf("the snapshots and tokens take %s, and %s has room for %s", humanize.IBytes(bytes), p.Spec.Rescue.Dir, humanize.IBytes(free)),
			Fix:     "make room there, or name another folder in rescue.dir"})
	}
	if len(problems) > 0 || len(p.startHooks()) > 0 || len(scanProblems(p.Nodes)) > 0 {
		return problems
	}
	return p.checkSomeSnapshot(p.ToRescue(), "save one there, by hand or with a hook that has `before: start`")
}

// CheckCopy refuses the copy from the last of a cluster's etcd hosts where none of them gave up a snapshot.
// The copies so far include that of n.
func (p Plan) CheckCopy(n Node, rescued map[string]facts.Rescued) []spec.Problem {
	if !n.hasRole(spec.RoleEtcd) {
		return nil
	}
	return p.checkSomeSnapshot(rescued, "save one on this host, and run the same command again")
}

// checkSomeSnapshot refuses to take the last of a cluster's etcd hosts where none of them gave up a snapshot. Whoever
// asked for a rescue counts on one, and a hook may have saved it in the wrong place.
func (p Plan) checkSomeSnapshot(rescued map[string]facts.Rescued, howToSave string) []spec.Problem {
	etcd := p.OwingASnapshot(rescued)
	if len(etcd) == 0 {
		return nil
	}
	return []spec.Problem{{Code: spec.CodeRescueFailed,
		Message: "there is no etcd snapshot to rescue in the usual folders of " + few(NodeNames(etcd)),
		Fix:     howToSave + "; to go on with no backup, add " + skipRescue}}
}

// OwingASnapshot returns the etcd hosts whose rescue is not skipped, if a teardown has copied from them all and has no
// snapshot. One that was copied counts, whatever has been skipped since.
func (p Plan) OwingASnapshot(rescued map[string]facts.Rescued) []Node {
	etcd := lists.Filter(p.Nodes, func(n Node) bool { return n.hasRole(spec.RoleEtcd) })
	if !p.Goal.Runbook().TakesEveryNode || slices.ContainsFunc(etcd, func(n Node) bool { return rescued[n.Name].Files.HasSnapshot }) {
		return nil
	}
	etcd = lists.Filter(etcd, func(n Node) bool { return p.SkipReason(spec.StepRescue, n) == "" })
	if slices.ContainsFunc(etcd, func(n Node) bool {
		_, done := rescued[n.Name]
		return !done
	}) {
		return nil
	}
	return etcd
}
