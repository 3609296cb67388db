package rancher

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/spec"
)

// nodeRecord is Rancher's record of one node: a v3 node, or a machine.
type nodeRecord struct {
	deleteTarget
	uid, message string
}

// isMachine tells a machine's id, namespace/name, from a node's, cluster:name.
func isMachine(m facts.Member) bool { return strings.Contains(m.RancherID, "/") }

// InspectNode proves that the node could be deleted, and says what else Rancher would do then.
func (c *Client) InspectNode(ctx context.Context, id facts.ClusterID, m facts.Member) (notes []string, err error) {
	found, err := c.nodeRecord(ctx, id, m)
	switch {
	case found == nil:
		return nil, c.explain(ctx, err)
	case !found.removable && !found.removing:
		return nil, denied(fmt.Sprintf("the token in %s may see node %s, but not delete it", c.tokenSource, m.Name), useOwner)
	case isMachine(m), m.NoCleanUp:
		return nil, nil
	}
	return []string{cleanUpNote(m.Name)}, nil
}

// DeleteNode deletes the node's record, and waits until it is gone. It is harmless to repeat.
func (c *Client) DeleteNode(ctx context.Context, id facts.ClusterID, m facts.Member, progress func(string)) error {
	var said string
	gone, err := poll.Until(ctx, c.timeout, func() (bool, error) {
		found, err := c.nodeRecord(ctx, id, m)
		if found == nil {
			return true, err
		}
		said = c.messageSuffix(found.message)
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

// nodeRecord returns the approved node's record, or nil if it is gone.
func (c *Client) nodeRecord(ctx context.Context, id facts.ClusterID, m facts.Member) (*nodeRecord, error) {
	cluster, err := get[management](ctx, c, pathOf(clustersPath, id.ID))
	if err != nil {
		return nil, err
	}
	if err := checkIdentity(records{management: cluster}, id); err != nil {
		return nil, err
	}
	var found *nodeRecord
	if isMachine(m) {
		namespace, name, _ := strings.Cut(m.RancherID, "/")
		found, err = lookUp[machine](ctx, c, pathOf(machinesPath, namespace), m.RancherID, url.Values{"filter": {"metadata.name=" + name}})
		err = explainListError(err, false)
	} else {
		found, err = lookUp[node](ctx, c, nodesPath, m.RancherID, url.Values{"clusterId": {id.ID}, "uuid": {m.RancherUID}})
	}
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

// nodeOrMachine is a node or a machine.
type nodeOrMachine interface {
	record
	nodeRecord() *nodeRecord
}

// lookUp asks for the one record, so that a wait does not read a large cluster's list over and
// over. A 404 or 403 is checked against the list, narrowed by filter: by itself it may only mean
// that Rancher is starting, or that the token has lost its access.
func lookUp[T nodeOrMachine](ctx context.Context, c *Client, collection, id string, filter url.Values) (*nodeRecord, error) {
	found, _, err := fetch[T](ctx, c, pathOf(collection, path.Base(id)))
	if err != nil {
		return nil, err
	}
	if found != nil {
		return (*found).nodeRecord(), nil
	}
	listed, err := list(ctx, c, collection, filter, func(r T) bool { return r.key() == id })
	if len(listed) == 0 {
		return nil, err
	}
	return listed[0].nodeRecord(), nil
}

func (n node) nodeRecord() *nodeRecord {
	return &nodeRecord{deleteTarget{pathOf(nodesPath, n.ID), n.removable(), n.State == "removing" || n.Removed != ""}, n.UUID, n.TransitioningMessage}
}

func (m machine) nodeRecord() *nodeRecord {
	return &nodeRecord{deleteTarget{pathOf(machinesPath, m.ID), m.removable(), m.Metadata.DeletionTimestamp != ""}, m.Metadata.UID, m.Metadata.State.Message}
}
