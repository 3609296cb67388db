package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// requireEvidence refuses whatever was not found and is not shown to be gone. Those
// refusals come first, since the other problems may only follow from a wrong name.
func (f Findings) requireEvidence(p *Plan, problems []spec.Problem) []spec.Problem {
	missing := f.missing(*p)
	p.Unproven = len(missing) > 0 || slices.ContainsFunc(problems, isUnreachable) ||
		slices.ContainsFunc(problems, hasCode(spec.CodeNodeUnknown, spec.CodeKubernetesUnreachable, spec.CodeKubernetesConfig))
	if f.MissingOK {
		p.NotChecked, missing = slices.Concat(lists.Map(missing, func(m facts.Missing) string { return m.Message }), p.NotChecked), nil
	}
	causes := slices.Concat(lists.Map(missing, f.notFound), lists.Filter(problems, hasCode(spec.CodeNotFound)))
	if len(causes) == 0 {
		return problems
	}
	others := slices.DeleteFunc(problems, func(p spec.Problem) bool {
		return hasCode(spec.CodeNotFound, spec.CodeClusterLive, spec.CodeNoNodes)(p) || p.Fix == fixNoMachine
	})
	return append(causes, lists.Map(others, func(p spec.Problem) spec.Problem {
		if strings.Contains(p.Fix, "--skip") {
			p.Fix = "first correct what was not found, from which this may follow"
		}
		return p
	})...)
}

func hasCode(codes ...spec.Code) func(spec.Problem) bool {
	return func(p spec.Problem) bool { return slices.Contains(codes, p.Code) }
}

func (f Findings) notFound(m facts.Missing) spec.Problem {
	problem := spec.Problem{Code: spec.CodeNotFound, Message: m.Message, Fix: m.Fix}
	for _, unread := range f.Removals.Problems {
		problem.Message += ", and the earlier runs could not be read: " + unread.Message
	}
	if !m.LooksLikeTypo {
		problem.Fix += ". Only if you know that it is gone, add --missing-ok"
	}
	return problem
}

// missing returns what was looked for and not found, less what something shows to be gone.
func (f Findings) missing(p Plan) []facts.Missing {
	destroyed := address.NewIndex(f.destroyedEarlier(p))
	inTerraform := lists.Filter(f.Terraform.Facts.Missing, func(m facts.Missing) bool {
		// A preflight before the first apply finds no state.
		return (!f.BeforeApply || m.Kind != facts.MissingState) && len(destroyed.Under(m.Name)) == 0
	})
	return slices.Concat(f.Goal.Runbook().missing(f, p), inTerraform)
}

// missingCluster is about the cluster in Rancher and, where only Rancher knew them, its hosts.
func (f Findings) missingCluster(p Plan) []facts.Missing {
	if f.Spec.Rancher == nil || f.Rancher.Facts.Found() || len(f.Rancher.Problems) > 0 || !f.needsRancher() {
		return nil
	}
	deletion, deleted := f.deletion(p)
	switch left := f.hostsLeft(p, deletion); {
	case deleted && len(p.Nodes) == 0 && len(left) > 0 && contactsHosts(f.Spec):
		return []facts.Missing{{Kind: facts.MissingHosts, Fix: "list them under nodes",
			Message: "an earlier run deleted the cluster in Rancher, which no longer knows its hosts, and these were not purged: " + few(left)}}
	case deleted, f.shownGone(p):
		return nil
	}
	return []facts.Missing{f.Rancher.Facts.Missing}
}

// shownGone reports whether the hosts or the state show that there is no cluster.
func (f Findings) shownGone(p Plan) bool {
	emptied := machinesDestroyed(p.Terraform) && len(p.Terraform.Changes) == 0
	return p.KubernetesUID == "" && (len(p.Nodes) > 0 || emptied) && p.hostsGone(emptied)
}

// missingHookNodes finds the hooks that are for the nodes of a teardown that has none.
func (f Findings) missingHookNodes(p Plan) []facts.Missing {
	if _, deleted := f.deletion(p); deleted || len(p.Nodes) > 0 || len(p.Steps) == 0 || f.clusterCheckFailed() {
		return nil
	}
	idle := lists.Filter(p.Spec.Hooks, func(h spec.Hook) bool { return h.RunsOnNode() && !f.Skips.Step(spec.Step(h.Name)) })
	return lists.Map(idle, func(h spec.Hook) facts.Missing {
		return facts.Missing{Kind: facts.MissingHosts, Name: h.Name, LooksLikeTypo: true, Fix: "list the hosts under nodes, or give the hook `on: worker`",
			Message: fmt.Sprintf("the hook %s runs on each node, and there are no nodes", h.Name)}
	})
}
