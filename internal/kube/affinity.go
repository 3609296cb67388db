package kube

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// nodeKey matches the labels that name one node, such as kubernetes.io/hostname,
// topology.topolvm.io/node and openebs.io/nodeid, and not those of a zone or a region.
var nodeKey = regexp.MustCompile(`(?i)(^|[/.])(node|host)[-_]?(name|id)?$`)

// isLocal tells a volume on a node's own disk from one that a cloud or a network holds.
func isLocal(volume *corev1.PersistentVolume) bool {
	pinned := len(terms(volume)) > 0 && !slices.ContainsFunc(terms(volume), func(term corev1.NodeSelectorTerm) bool { return len(nodeNames(term)) == 0 })
	return volume.Spec.Local != nil || volume.Spec.HostPath != nil || volume.Spec.CSI != nil && pinned
}

func terms(volume *corev1.PersistentVolume) []corev1.NodeSelectorTerm {
	if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		return affinity.Required.NodeSelectorTerms
	}
	return nil
}

// nodeNames returns the values with which a term picks out single nodes.
func nodeNames(term corev1.NodeSelectorTerm) (values []string) {
	for _, r := range slices.Concat(term.MatchExpressions, term.MatchFields) {
		if r.Operator == corev1.NodeSelectorOpIn && (r.Key == metav1.ObjectNameField || nodeKey.MatchString(r.Key)) {
			values = append(values, r.Values...)
		}
	}
	return values
}

// nodesHolding returns the nodes that a volume's affinity selects. Of those among names that are gone, only the name is known.
func nodesHolding(volume *corev1.PersistentVolume, nodes map[string]labels.Set, names []string) (found []string) {
	for _, term := range terms(volume) {
		byLabel, byField := selector(term.MatchExpressions), selector(term.MatchFields)
		for name, has := range nodes {
			if byLabel.Matches(has) && byField.Matches(labels.Set{metav1.ObjectNameField: name}) {
				found = append(found, name)
			}
		}
		for _, name := range nodeNames(term) {
			if _, exists := nodes[name]; !exists && slices.Contains(names, name) {
				found = append(found, name)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

var operators = map[corev1.NodeSelectorOperator]selection.Operator{
	corev1.NodeSelectorOpIn: selection.In, corev1.NodeSelectorOpNotIn: selection.NotIn,
	corev1.NodeSelectorOpExists: selection.Exists, corev1.NodeSelectorOpDoesNotExist: selection.DoesNotExist,
	corev1.NodeSelectorOpGt: selection.GreaterThan, corev1.NodeSelectorOpLt: selection.LessThan,
}

func selector(requirements []corev1.NodeSelectorRequirement) labels.Selector {
	all := labels.NewSelector()
	for _, r := range requirements {
		// It is returned even with an error, which a node's name gets for being longer than a label may be.
		requirement, _ := labels.NewRequirement(r.Key, operators[r.Operator], r.Values)
		all = all.Add(*requirement)
	}
	return all
}
