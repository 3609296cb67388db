package kube

import (
	"context"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// LocalVolumes returns the bound volumes that the cluster loses with this node.
func (l LeavingNode) LocalVolumes(ctx context.Context) ([]facts.LocalVolume, error) {
	// The volumes of a host that has taken the name since are not at stake.
	if err := l.Check(ctx); fault.Is(err, spec.CodeIdentityChanged) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return l.volumesLostWith(ctx, []string{l.Node.Name})
}

// volumesLostWith returns the bound volumes that only these nodes hold.
func (c *Client) volumesLostWith(ctx context.Context, leaving []string) ([]facts.LocalVolume, error) {
	var lost []facts.LocalVolume
	err := c.eachLocalVolume(ctx, leaving, func(volume *corev1.PersistentVolume, found facts.LocalVolume) {
		held := lists.Filter(found.Nodes, func(node string) bool { return slices.Contains(leaving, node) })
		// A driver that names several nodes has a replica on each. A mere folder is another one on each node.
		replicated := volume.Spec.CSI != nil && len(held) < len(found.Nodes)
		if found.Claim != "" && len(held) > 0 && !replicated {
			lost = append(lost, facts.LocalVolume{Name: found.Name, Claim: found.Claim, Bytes: found.Bytes, Nodes: held})
		}
	})
	return lost, err
}

// eachLocalVolume visits the volumes that are on the disks of nodes. It looks at these names too, although their Nodes may be gone.
func (c *Client) eachLocalVolume(ctx context.Context, names []string, visit func(*corev1.PersistentVolume, facts.LocalVolume)) error {
	var volumes []*corev1.PersistentVolume
	err := c.eachVolume(ctx, func(volume *corev1.PersistentVolume) {
		if isLocal(volume) {
			volumes = append(volumes, volume)
		}
	})
	if err != nil || len(volumes) == 0 {
		return err
	}
	nodes := map[string]labels.Set{}
	err = c.eachNode(ctx, func(node *corev1.Node) { nodes[node.Name] = node.Labels })
	if err != nil {
		return err
	}
	users, err := c.nodesOfClaims(ctx, volumes)
	for _, volume := range volumes {
		found := facts.LocalVolume{
			Name: volume.Name, Bytes: volume.Spec.Capacity.Storage().Value(), Provisioned: metav1.HasAnnotation(volume.ObjectMeta, provisionedBy),
		}
		found.Reclaimable = found.Provisioned && reasonNotToReclaim(volume) == ""
		if claim := claimOf(volume); claim != nil && volume.Status.Phase != corev1.VolumeReleased && volume.Status.Phase != corev1.VolumeFailed {
			found.Claim = fullName(claim)
		}
		if found.Nodes = nodesHolding(volume, nodes, names); len(terms(volume)) == 0 {
			found.Nodes = users[found.Claim]
		}
		if len(found.Nodes) > 0 {
			visit(volume, found)
		}
	}
	return err
}

// nodesOfClaims says where each claim is in use, which is all that places a hostPath volume without a node affinity.
func (c *Client) nodesOfClaims(ctx context.Context, volumes []*corev1.PersistentVolume) (map[string][]string, error) {
	if !slices.ContainsFunc(volumes, func(v *corev1.PersistentVolume) bool { return len(terms(v)) == 0 }) {
		return nil, nil
	}
	users := map[string][]string{}
	err := each(ctx, c.api.CoreV1().Pods("").List, metav1.ListOptions{}, func(pod *corev1.Pod) {
		for _, claim := range claimsOf(pod) {
			users[claim] = lists.Distinct(append(users[claim], pod.Spec.NodeName)...)
		}
	})
	return users, c.problem(ctx, "list the pods", err)
}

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
