package kube

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

const (
	maxBudgetNotes = 5
	// longGrace is a grace period that an operator would want to hear of first.
	longGrace = 5 * time.Minute
)

// drainPreview is what a drain would meet.
type drainPreview struct {
	leaving     bool
	rules       rules
	kinds       map[string]spec.PodRule
	budgets     []*budget
	byNamespace map[string][]*budget
	slow        []string
}

// budget is a disruption budget, with the pods under it that a drain would evict.
type budget struct {
	name     string
	allowed  int
	selector labels.Selector
	pods     []string
}

// previewDrain returns the rule for each kind of pod that is on a node, and notes on what will hold a drain up. leaving
// are the nodes that leave a cluster that stays; none means that the whole cluster goes.
func (c *Client) previewDrain(ctx context.Context, leaving []string, alsoVisit ...func(*corev1.Pod)) ([]spec.PodRule, []string, error) {
	s := drainPreview{leaving: len(leaving) > 0, rules: rulesFor(len(leaving) > 0), kinds: map[string]spec.PodRule{}, byNamespace: map[string][]*budget{}}
	err := each(ctx, c.api.PolicyV1().PodDisruptionBudgets("").List, metav1.ListOptions{}, s.addBudget)
	// Before Kubernetes 1.21 there is no policy/v1. The drain still meets the budgets, and names them then.
	if apierrors.IsNotFound(err) {
		err = nil
	}
	budgetsErr := c.problem(ctx, "list the disruption budgets", err)
	visitors := append([]func(*corev1.Pod){s.addPod}, alsoVisit...)
	if err := c.eachPodOn(ctx, leaving, func(pod *corev1.Pod) {
		for _, visit := range visitors {
			visit(pod)
		}
	}); err != nil {
		return nil, nil, c.problem(ctx, "list the pods", err)
	}
	return s.podRules(), s.notes(), budgetsErr
}

// eachPodOn visits the pods of some nodes or, with no names, of all. Before Kubernetes 1.31
// the server reads every pod to find one node's, so past a few nodes one list costs less.
func (c *Client) eachPodOn(ctx context.Context, nodes []string, visit func(*corev1.Pod)) error {
	const aFew = 5
	list := c.api.CoreV1().Pods("").List
	if len(nodes) == 0 || len(nodes) > aFew {
		wanted := sets.New(nodes...)
		return each(ctx, list, metav1.ListOptions{FieldSelector: "spec.nodeName!="}, func(pod *corev1.Pod) {
			if len(nodes) == 0 || wanted.Has(pod.Spec.NodeName) {
				visit(pod)
			}
		})
	}
	for _, name := range nodes {
		if err := each(ctx, list, onNode(name), visit); err != nil {
			return err
		}
	}
	return nil
}

func (s *drainPreview) addBudget(pdb *policyv1.PodDisruptionBudget) {
	// The eviction API, too, passes over a budget whose selector is invalid.
	if selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector); err == nil {
		b := &budget{name: fullName(pdb), allowed: int(pdb.Status.DisruptionsAllowed), selector: selector}
		s.budgets = append(s.budgets, b)
		s.byNamespace[pdb.Namespace] = append(s.byNamespace[pdb.Namespace], b)
	}
}

func (s *drainPreview) addPod(pod *corev1.Pod) {
	r := s.rules.match(pod)
	kind := s.kinds[r.kind]
	kind.Kind, kind.Rule = r.kind, r.text
	if kind.Total++; kind.Total <= maxNames {
		kind.Sample = append(kind.Sample, fullName(pod))
	}
	s.kinds[r.kind] = kind

	// Budgets and grace periods hold only what is running.
	if !r.evict || pod.Status.Phase != corev1.PodRunning {
		return
	}
	if grace := gracePeriod(pod); grace > longGrace {
		s.slow = append(s.slow, fmt.Sprintf("%s (%s)", fullName(pod), grace))
	}
	for _, b := range s.byNamespace[pod.Namespace] {
		if pod.DeletionTimestamp == nil && b.selector.Matches(labels.Set(pod.Labels)) {
			b.pods = append(b.pods, fullName(pod))
		}
	}
}

func (s *drainPreview) podRules() []spec.PodRule {
	var present []spec.PodRule
	for _, r := range s.rules {
		if kind, ok := s.kinds[r.kind]; ok {
			present = append(present, kind)
		}
	}
	return present
}

// notes names each budget that covers more pods than it lets go now. In a
// cluster that goes it will not allow more later, since no replacement can start.
func (s *drainPreview) notes() []string {
	var notes []string
	then := "deletes the rest after drain.timeout"
	if s.leaving {
		then = "waits for it to allow more, and stops at drain.timeout"
	}
	for _, b := range s.budgets {
		if len(b.pods) > b.allowed {
			notes = append(notes, fmt.Sprintf("disruption budget %s lets %d of %s go (%s); the drain %s",
				b.name, b.allowed, prose.Count(len(b.pods), "pod"), few(b.pods), then))
		}
	}
	if more := len(notes) - maxBudgetNotes; more > 0 {
		notes = append(notes[:maxBudgetNotes], prose.Count(more, "more disruption budget")+" will hold the drain up")
	}
	if len(s.slow) > 0 {
		notes = append(notes, "the drain waits out long grace periods, even past drain.timeout: "+few(s.slow))
	}
	return notes
}

func notReadyNotes(members []facts.Member) []string {
	nodes := names(lists.Filter(members, func(m facts.Member) bool { return !m.Ready }))
	switch len(nodes) {
	case 0:
		return nil
	case 1:
		return []string{fmt.Sprintf("node %[1]s is not ready, so its pods may not end; if it is off for good, pass --dead %[1]s", nodes[0])}
	}
	return []string{fmt.Sprintf("nodes %s are not ready, so their pods may not end; pass --dead NODE for each that is off for good", few(nodes))}
}
