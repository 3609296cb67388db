package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// PodRules says what becomes of the pods that the drain leaves, where no purge follows to remove them.
func (p Plan) PodRules() []spec.PodRule {
	machineOf := p.machineFates(false)
	unpurged := lists.Filter(p.Nodes, func(n Node) bool { return p.SkipReason(spec.StepPurge, n) != "" })
	fate := "left running, since the purge is skipped"
	switch {
	case p.Format == 0 || len(unpurged) == 0:
		return p.Pods
	case !slices.ContainsFunc(unpurged, func(n Node) bool { return !machineOf(n).surelyGoes() }):
		fate = "left running until the machine goes"
	}
	if len(unpurged) < len(p.Nodes) {
		fate = fmt.Sprintf("%s, but on %s %s", facts.LeftToPurge, few(NodeNames(unpurged)), fate)
	}
	return lists.Map(p.Pods, func(rule spec.PodRule) spec.PodRule {
		rule.Rule = strings.Replace(rule.Rule, facts.LeftToPurge, fate, 1)
		return rule
	})
}
