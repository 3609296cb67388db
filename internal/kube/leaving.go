package kube

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// InspectLeaving proves the rights that removing the nodes needs, and says what their drain would do.
func (c *Client) InspectLeaving(ctx context.Context, nodes []plan.Member, toDrain, toDelete bool) (facts plan.Leaving, err error) {
	var rights []right
	var podsErr error
	if toDrain {
		rights = slices.Concat(drainRights, detachRights)
		var names, notReady []string
		for _, n := range nodes {
			if names = append(names, n.Name); !n.Ready {
				notReady = append(notReady, n.Name)
			}
		}
		facts.Pods, facts.Notes, podsErr = c.surveyPods(ctx, names)
		facts.Notes = append(notReadyNotes(notReady), facts.Notes...)
	}
	if toDelete {
		rights = append(rights, deleteRights...)
	}
	return facts, oneOfEachCode(c.checkRights(ctx, rights), podsErr)
}

// CheckRoute refuses to reach the cluster through the node that leaves.
func (l Leaver) CheckRoute() error {
	if !l.Node.ControlPlane || !slices.Contains(l.Node.Addresses, l.serverHost()) {
		return nil
	}
	return spec.Problem{
		Code:    spec.CodeKubernetesConfig,
		Message: fmt.Sprintf("the kubeconfig's server, %s, is this node, and would stop answering half-way", l.server),
		Fix:     "point the kubeconfig's server at a control-plane node that stays",
	}
}

// onNode selects the pods of one node or, with no name, of all.
func onNode(name string) metav1.ListOptions {
	if name == "" {
		return metav1.ListOptions{FieldSelector: "spec.nodeName!="}
	}
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", name).String()}
}
