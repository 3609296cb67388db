package rancher

import (
	"context"
	"fmt"
	"path"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// errInconsistent is two answers that disagree, as they can for a moment.
var errInconsistent = unreachable("the Rancher server both has and does not have the cluster", "run the same command again")

// remainder is what is left of a cluster that is being removed.
type remainder struct {
	records
	// machines are looked for only once both records are gone.
	machines []machine
}

// message returns Rancher's status message for the removal.
func (r remainder) message() string {
	switch {
	case r.provisioning != nil && r.provisioning.removing() && (r.management == nil || madeByV2(r.id())):
		return r.provisioning.Metadata.State.Message
	case r.management != nil && r.management.removing():
		return r.management.TransitioningMessage
	case len(r.machines) > 0:
		return r.machines[0].Metadata.State.Message
	default:
		return ""
	}
}

// remaining returns what is left of the very cluster that was approved. It returns
// nothing only when that is proved.
func (r *removal) remaining(ctx context.Context) (remainder, error) {
	found, hidden, nameReused, err := r.fetchRecords(ctx, r.id)
	if err != nil {
		return remainder{}, err
	}
	left := remainder{records: found}
	if left.exist() {
		return left, checkIdentity(left.records, r.id)
	}
	if err := r.confirmGone(ctx, hidden); err != nil || nameReused || !madeByV2(r.id) {
		return remainder{}, err
	}
	left.machines, err = r.machines(ctx, r.id)
	return left, explainListError(err, hidden)
}

// fetchRecords reads the records of a known cluster. hidden is set if one of them answered 403.
func (c *Client) fetchRecords(ctx context.Context, id facts.ClusterID) (found records, hidden, nameReused bool, err error) {
	found.management, hidden, err = fetch[management](ctx, c, pathOf(clustersPath, id.ID))
	if err != nil || id.Provisioning == "" {
		return found, hidden, false, err
	}
	p, alsoHidden, err := fetch[provisioning](ctx, c, pathOf(provisioningPath, id.Provisioning))
	if noSuchType(err) {
		// A cluster that is not going yet must not be judged by one record: the other may protect it.
		if m := found.management; m != nil && !m.removing() {
			return found, hidden, false, explainListError(err, false)
		}
		return found, hidden, false, nil
	}
	// A provisioning record has the cluster's name, which a newer cluster may have taken.
	if nameReused = p != nil && p.Status.ClusterName != id.ID; !nameReused {
		found.provisioning = p
	}
	return found, hidden || alsoHidden, nameReused, err
}

func checkIdentity(found records, id facts.ClusterID) error {
	if found.local() {
		return isRancherServer(found)
	}
	if m := found.management; m != nil && m.UUID != id.UID {
		return spec.Problem{
			Code:    spec.CodeIdentityChanged,
			Message: fmt.Sprintf("cluster %s in Rancher is not the one that was approved: its UID is %q, not %q", id.ID, m.UUID, id.UID),
			Fix:     "cancel this run and start a new one, which will show what is there now",
		}
	}
	return nil
}

// confirmGone checks a 404 or 403 against the lists. That they answer also shows that the token is still good.
func (r *removal) confirmGone(ctx context.Context, hidden bool) error {
	managed, err := list(ctx, r.Client, clustersPath, nil, func(m management) bool { return m.ID == r.id.ID })
	if err != nil {
		return err
	}
	listed := len(managed) > 0
	if !listed && r.id.Provisioning != "" {
		provisioned, err := list(ctx, r.Client, pathOf(provisioningPath, path.Dir(r.id.Provisioning)), nil,
			func(p provisioning) bool { return p.Status.ClusterName == r.id.ID })
		if err := explainListError(err, hidden); err != nil {
			return err
		}
		listed = len(provisioned) > 0
	}
	switch {
	case listed && hidden:
		return denied(fmt.Sprintf("the token in %s may not read cluster %s, which Rancher still lists", r.tokenSource, r.id.ID), useOwner)
	case listed:
		return errInconsistent
	case hidden && !r.accepted:
		return denied(fmt.Sprintf("cluster %s answers 403 and is not listed, but no delete is known to have been accepted: "+
			"either it is gone, or the token in %s has lost its access", r.id.ID, r.tokenSource),
			"run the same command again with an administrator's token, which can tell; "+
				"or, if you know that the cluster is gone from Rancher, add --skip delete")
	}
	return nil
}

// explainListError ignores the failure of a v1 list when the token's rights went with the cluster. For any other token, a
// 404 there means that Rancher is still loading its types, and says nothing about the cluster.
func explainListError(err error, hidden bool) error {
	switch {
	case hidden && (notFound(err) || forbidden(err)):
		return nil
	case notFound(err):
		return unreachable("the Rancher server does not serve its v1 types yet: "+err.Error(), "run the same command again once Rancher has started")
	}
	return err
}
