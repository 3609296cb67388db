package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

const (
	karpenterGroup = "karpenter.sh"
	nodePoolLabel  = karpenterGroup + "/nodepool"
)

// claimSpec is the part of a NodeClaim's spec, and of a NodePool's template, that says whose Karpenter it is for.
type claimSpec struct {
	NodeClassRef struct {
		Kind string `json:"kind"`
	} `json:"nodeClassRef"`
}

// ofCloud is true for EKS Auto Mode and for AKS, which delete these machines with the cluster and look after the pools themselves.
func (s claimSpec) ofCloud() bool {
	return s.NodeClassRef.Kind == "NodeClass" || s.NodeClassRef.Kind == "AKSNodeClass"
}

type nodePool struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Template struct {
			Spec claimSpec `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

// nodeClaim is one machine. Karpenter keeps a finalizer on it until the cloud no longer finds the machine.
type nodeClaim struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     claimSpec         `json:"spec"`
	Status   struct {
		NodeName   string `json:"nodeName"`
		ProviderID string `json:"providerID"`
	} `json:"status"`
}

func (n nodeClaim) pool() string { return cmp.Or(n.Metadata.Labels[nodePoolLabel], facts.NoNodePool) }

func (n nodeClaim) external() spec.External {
	return spec.External{Name: cmp.Or(n.Status.NodeName, n.Metadata.Name), Detail: cmp.Or(n.Status.ProviderID, "not launched yet") + ", NodePool " + n.pool()}
}

// karpenter is what a cluster's own Karpenter has.
type karpenter struct {
	poolResource, claimResource customResource
	pools                       []nodePool
	claims                      []nodeClaim
}

// readKarpenter asks discovery, unless an earlier read has found the version of its resources.
func (c *Client) readKarpenter(ctx context.Context, claimResource customResource) (k karpenter, err error) {
	if k.claimResource = claimResource; !claimResource.served() {
		if k.claimResource, err = c.discover(ctx, karpenterGroup, "nodeclaims"); err != nil {
			return k, err
		}
	}
	k.poolResource = customResource{karpenterGroup, "nodepools", k.claimResource.version}
	pools, poolsErr := listCustom[nodePool](ctx, c, k.poolResource)
	claims, claimsErr := listCustom[nodeClaim](ctx, c, k.claimResource)
	k.pools = lists.Filter(pools, func(p nodePool) bool { return !p.Spec.Template.Spec.ofCloud() })
	k.claims = lists.Filter(claims, func(n nodeClaim) bool { return !n.Spec.ofCloud() })
	return k, oneOfEachCode(poolsErr, claimsErr)
}

func (k karpenter) addTo(found *facts.Outside) {
	names := lists.Map(k.pools, func(p nodePool) string { return p.Metadata.Name })
	for _, claim := range k.claims {
		found.Machines.Add(claim.external())
		names, found.Claimed = append(names, claim.pool()), append(found.Claimed, claim.Status.ProviderID)
	}
	slices.Sort(names)
	found.NodePools, found.Claimed = slices.Compact(names), lists.Distinct(found.Claimed...)
}

func (k karpenter) nodes() []string {
	return lists.Map(k.claims, func(n nodeClaim) string { return n.Status.NodeName })
}

// checkRunsElsewhere refuses a Karpenter that would evict itself, and so leave its machines half deleted.
func (k karpenter) checkRunsElsewhere(runsOn []string) error {
	own := k.nodes()
	if len(runsOn) == 0 || slices.ContainsFunc(runsOn, func(node string) bool { return !slices.Contains(own, node) }) {
		return nil
	}
	return spec.Problem{
		Code:    spec.CodeNotReleased,
		Message: "Karpenter runs only on its own nodes, so it could not finish terminating them: " + few(lists.Distinct(runsOn...)),
		Fix:     "move its pods to a node group or to Fargate",
	}
}

// KarpenterOptions say which of Karpenter's machines are to go, and how.
type KarpenterOptions struct {
	// NodePools are the names of those that were approved. Their machines come and go, and are approved by rule.
	NodePools []string
	// Timeout is how long pods may hold a machine, and then how long the cloud may take to terminate it.
	Timeout time.Duration
	// Dead and Undrained name the nodes that were declared dead, and those whose drain is skipped.
	Dead, Undrained []string
}

// RemoveKarpenterMachines deletes the NodePools, so that nothing is launched for the pods that are evicted from here on, and
// waits until Karpenter has drained and terminated their machines. It returns those that are kept, and a line on the pods
// that did not simply go.
func (c *Client) RemoveKarpenterMachines(ctx context.Context, clusterUID string, o KarpenterOptions, progress func(string)) (left facts.Externals, detail string, err error) {
	if err := c.checkCluster(ctx, clusterUID); err != nil {
		return left, "", err
	}
	r := &karpenterRemoval{Client: c, KarpenterOptions: o, deleted: deletions{client: c, step: spec.StepKarpenter, uids: map[string]types.UID{}}}
	round := func() (bool, error) {
		err := r.deleteAll(ctx)
		progress("waiting for Karpenter to terminate " + few(r.pendingNames()))
		return len(r.pools)+len(r.claims) == 0, err
	}
	done, err := poll.Until(ctx, o.Timeout, round)
	if !done && err == nil {
		if detail, err = r.emptyNodes(ctx, clusterUID, progress); err == nil {
			done, err = poll.Until(ctx, o.Timeout, round)
		}
	}
	if done || err != nil {
		return r.left, detail, err
	}
	return r.left, detail, spec.Problem{
		Code:    spec.CodeNotReleased,
		Message: fmt.Sprintf("Karpenter has not let go of %s after %s: %s", prose.Count(len(r.pools)+len(r.claims), "object"), 2*o.Timeout, few(r.pendingNames())),
		Fix:     "check that Karpenter runs, read its log, and run again; or leave its machines with --skip " + string(spec.StepKarpenter),
	}
}

// karpenterRemoval is one attempt at removing Karpenter's machines.
type karpenterRemoval struct {
	*Client
	KarpenterOptions
	deleted       deletions
	claimResource customResource

	// pools and claims are the approved ones that the last round still found, and left the other machines.
	pools  []nodePool
	claims []nodeClaim
	left   facts.Externals
}

// deleteAll deletes the claims too, since the garbage collector would miss one that has no owner.
func (r *karpenterRemoval) deleteAll(ctx context.Context) error {
	k, err := r.readKarpenter(ctx, r.claimResource)
	if err != nil {
		return err
	}
	r.claimResource = k.claimResource
	r.pools = lists.Filter(k.pools, func(p nodePool) bool { return slices.Contains(r.NodePools, p.Metadata.Name) })
	for _, pool := range r.pools {
		if err := r.deleted.once(ctx, "NodePool", &pool.Metadata, r.customDeleter(k.poolResource, "")); err != nil {
			return err
		}
	}
	r.claims, r.left = nil, facts.Externals{}
	for _, claim := range k.claims {
		if external := claim.external(); !slices.Contains(r.NodePools, claim.pool()) {
			external.Reason = "its NodePool was not in the plan"
			r.left.Add(external)
			continue
		}
		r.claims = append(r.claims, claim)
		if err := r.deleted.once(ctx, "NodeClaim", &claim.Metadata, r.customDeleter(k.claimResource, "")); err != nil {
			return err
		}
	}
	return nil
}

func (r *karpenterRemoval) pendingNames() []string {
	return slices.Concat(
		lists.Map(r.claims, func(n nodeClaim) string { return withFinalizers("NodeClaim "+n.Metadata.Name, &n.Metadata) }),
		lists.Map(r.pools, func(p nodePool) string { return withFinalizers("NodePool "+p.Metadata.Name, &p.Metadata) }))
}

// emptyNodes deletes the pods that Karpenter would wait on for ever: those under a budget, and those marked do-not-disrupt.
func (r *karpenterRemoval) emptyNodes(ctx context.Context, clusterUID string, progress func(string)) (string, error) {
	details := make([]string, len(r.claims))
	var drains errgroup.Group
	drains.SetLimit(maxInFlight)
	for i, claim := range r.claims {
		if name := claim.Status.NodeName; name != "" && !slices.Contains(r.Undrained, name) {
			drains.Go(func() error {
				node, err := r.nodeNamed(ctx, name)
				if node == nil || node.Spec.ProviderID != claim.Status.ProviderID {
					return err
				}
				details[i], err = r.Drain(ctx, clusterUID, memberOf(node), DrainOptions{SystemPods: true, Dead: slices.Contains(r.Dead, name)}, progress)
				return err
			})
		}
	}
	err := drains.Wait()
	return few(lists.Distinct(details...)), err
}
