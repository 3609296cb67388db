package rancher

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/spec"
)

// entry is Rancher's record of one node: a v3 node, or a machine.
type entry struct {
	target
	uid, message string
}

// isMachine tells a machine's id, namespace/name, from a node's, cluster:name.
func isMachine(m plan.Member) bool { return strings.Contains(m.RancherID, "/") }

// InspectNode proves that the node could be deleted, and says what else Rancher would do then.
func (c *Client) InspectNode(ctx context.Context, id plan.ClusterID, m plan.Member) (notes []string, err error) {
	found, err := c.entry(ctx, id, m)
	switch {
	case found == nil:
		return nil, c.explain(ctx, err)
	case !found.removable && !found.removing:
		return nil, denied(fmt.Sprintf("the token in %s may see node %s, but not delete it", c.source, m.Name), useOwner)
	case isMachine(m):
		return nil, nil
	}
	return []string{cleanUpNote(m.Name)}, nil
}

// DeleteNode deletes the node's record, and waits until it is gone. It is harmless to repeat.
func (c *Client) DeleteNode(ctx context.Context, id plan.ClusterID, m plan.Member, progress func(string)) error {
	var said string
	gone, err := poll.Until(ctx, c.timeout, func() (bool, error) {
		found, err := c.entry(ctx, id, m)
		if found == nil {
			return true, err
		}
		if said = c.quote(found.message); said != "" {
			said = ": " + said
		}
		progress("waiting for Rancher to remove the node" + said)
		if !found.removing {
			if _, err := c.send(ctx, http.MethodDelete, found.path); !notFound(err) {
				return false, err
			}
		}
		return false, nil
	})
	if gone || err != nil {
		return c.explain(ctx, err)
	}
	return spec.Problem{
		Code:    spec.CodeRancherRemoving,
		Message: fmt.Sprintf("node %s is not gone from Rancher after %s%s", m.Name, c.timeout, said),
		Fix:     "see in Rancher what the removal waits for, then run the same command again to wait on; raise rancher.timeout if it is only slow",
	}
}

// entry returns the approved node's record, or nil if it is gone. It reads the
// cluster and then a list, since a 404 or 403 for the record alone may only
// mean that Rancher is starting, or that the token has lost its access.
func (c *Client) entry(ctx context.Context, id plan.ClusterID, m plan.Member) (*entry, error) {
	cluster, err := get[management](ctx, c, under(clustersPath, id.ID))
	if err != nil {
		return nil, err
	}
	if err := checkIdentity(records{management: cluster}, id); err != nil {
		return nil, err
	}
	lookup := c.nodeEntry
	if isMachine(m) {
		lookup = c.machineEntry
	}
	found, err := lookup(ctx, id, m.RancherID)
	if found != nil && found.uid != m.RancherUID {
		// Rancher derives the id from the host's name, so a new host can get the old one.
		return nil, spec.Problem{
			Code:    spec.CodeIdentityChanged,
			Message: fmt.Sprintf("node %s was registered anew in Rancher since the plan", m.Name),
			Fix:     "cancel this run and plan again",
		}
	}
	return found, err
}

func (c *Client) nodeEntry(ctx context.Context, id plan.ClusterID, key string) (*entry, error) {
	nodes, err := c.nodes(ctx, id)
	i := slices.IndexFunc(nodes, func(n node) bool { return n.ID == key })
	if i < 0 {
		return nil, err
	}
	n := nodes[i]
	return &entry{target{under(nodesPath, n.ID), n.removable(), n.State == "removing" || n.Removed != ""}, n.UUID, n.TransitioningMessage}, nil
}

func (c *Client) machineEntry(ctx context.Context, id plan.ClusterID, key string) (*entry, error) {
	machines, err := c.machines(ctx, id)
	i := slices.IndexFunc(machines, func(m machine) bool { return m.ID == key })
	if i < 0 {
		return nil, unlessOutOfSight(err, false)
	}
	m := machines[i]
	return &entry{target{under(machinesPath, m.ID), m.removable(), m.Metadata.DeletionTimestamp != ""}, m.Metadata.UID, m.Metadata.State.Message}, nil
}
