package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/etcd"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// LeaveEtcd takes the node's member out of etcd, if the rest keep their quorum.
func (a *Activities) LeaveEtcd(ctx context.Context, in LeaveInput) (StepResult, error) {
	return a.leaveStep(ctx, in, func(ctx context.Context, n leavingNode) (string, error) {
		if err := n.checkIdentity(ctx); err != nil {
			return "", err
		}
		cluster, events := a.etcdOf(n)
		if cluster == nil {
			// Rancher does not finish deleting a machine until its member is removed.
			return "left to Rancher, as there is no way to Kubernetes", n.deleteInRancher(ctx)
		}
		leave, timeout := etcd.Leave, n.Timeout.Or(defaultDrainTimeout)
		if n.Node.Installer.ManagesEtcd() && n.Host != nil {
			leave = etcd.Server{Hosts: a.etcdHosts(), Peer: etcdPeer(*n.Host)}.Leave
		}
		detail, err := leave(ctx, cluster, n.Node, timeout, n.progress)
		if err != nil || events == nil {
			return detail, err
		}
		more, err := leave(ctx, events, n.Node, timeout, n.progress)
		return detail + "; in the etcd for events, " + more, err
	})
}

// forgetInEtcd asks etcd itself whether a server of K3s or RKE2 has joined again, which its Node need not show, and takes it out if so.
func (a *Activities) forgetInEtcd(ctx context.Context, n leavingNode) (notes []string, err error) {
	if !n.Node.Etcd || !n.Node.Installer.ManagesEtcd() || n.Dead {
		return nil, nil
	}
	if len(n.Peers) == 0 {
		return []string{"etcd itself was not asked, as no server that stays can be logged in to"}, nil
	}
	if err := n.kube.Check(ctx); fault.Is(err, spec.CodeIdentityChanged) {
		return nil, nil // Forget says what has changed
	} else if err != nil {
		return nil, err
	}
	cluster := a.onPeers(n)
	if back, err := etcd.HasMember(ctx, cluster, n.Node, true); !back {
		return nil, err
	}
	_, err = etcd.Leave(ctx, cluster, n.Node, n.Timeout.Or(defaultDrainTimeout), n.progress)
	return []string{"removed it from etcd again, as its server had joined anew"}, err
}

// inspectEtcd proves that the nodes can leave etcd, and adds what it finds.
func (a *Activities) inspectEtcd(ctx context.Context, all []leavingNode, found *facts.Leaving) error {
	var last leavingNode
	var leaving []facts.Member
	for _, n := range lists.Filter(all, func(n leavingNode) bool { return n.Node.Etcd && !n.Node.Owned }) {
		if cluster, _ := a.etcdOf(n); n.Presumed {
			if has, err := etcd.HasMember(ctx, cluster, n.Node, n.Host != nil); err != nil {
				return err
			} else if !has {
				found.NotInEtcd = append(found.NotInEtcd, n.Node.Name)
				continue
			}
		}
		last, leaving, found.Notes = n, append(leaving, n.Node), append(found.Notes, n.afterEtcd()...)
	}
	cluster, events := a.etcdOf(last)
	if len(leaving) == 0 || cluster == nil {
		return nil
	}
	notes, err := etcd.Inspect(ctx, cluster, leaving)
	found.Notes = append(found.Notes, notes...)
	switch {
	case err != nil:
	case events != nil:
		_, err = etcd.Inspect(ctx, events, leaving)
		if problem, ok := errors.AsType[spec.Problem](err); ok {
			problem.Message = "in the etcd for events: " + problem.Message
			return problem
		}
	case last.Node.Installer.ManagesEtcd() && len(last.Peers) > 0 && slices.ContainsFunc(all, func(n leavingNode) bool { return !n.Dead }):
		_, err = a.onPeers(last).Members(ctx) // for forgetInEtcd
	}
	return err
}

// afterEtcd says what is left to the operator once the node's member is gone.
func (n leavingNode) afterEtcd() []string {
	var note string
	switch installer := n.Node.Installer; {
	case installer == facts.ByKubespray:
		note = "take %s out of Kubespray's inventory afterwards and run cluster.yml, which takes it off the API servers' list of etcd hosts"
	case installer == facts.ByK0s:
		note = "k0s keeps the ControlNode and EtcdMember objects of %s; delete them afterwards with kubectl"
	case installer.ManagesEtcd() && n.Host == nil && !n.Dead:
		note = "the host of %s is left alone, so its server may join etcd again until it is stopped"
	default:
		return nil
	}
	return []string{fmt.Sprintf(note, n.Node.Name)}
}

// etcdOf returns the node's etcd, or nil when only Rancher can see the members. Only Kubespray may have a second one, for events.
func (a *Activities) etcdOf(n leavingNode) (cluster, events etcd.Cluster) {
	switch n.Node.Installer {
	case facts.ByKubespray:
		if cluster, events = etcd.OfKubespray(a.etcdHosts(), lists.Map(n.Peers, etcdPeer), n.UID); !n.Events {
			events = nil
		}
	case facts.ByRKE, facts.ByKubeadm, facts.ByK0s:
		cluster = a.onPeers(n)
	default:
		if n.kube == nil {
			return nil, nil
		}
		cluster = n.kube.Etcd()
	}
	if n.rancher != nil {
		cluster = etcdInRancher{cluster, n}
	}
	return cluster, events
}

func (a *Activities) onPeers(n leavingNode) etcd.Cluster {
	return etcd.OnPeers(a.etcdHosts(), n.Node.Installer, lists.Map(n.Peers, etcdPeer))
}

func (a *Activities) etcdHosts() etcd.Hosts {
	return etcd.Hosts{Pool: a.SSH.Remote(), ExecInRKE: host.ExecInRKE, RunScript: host.RunScript}
}

func etcdPeer(h HostInput) etcd.Peer { return etcd.Peer{Name: h.Node, Access: h.Access, Pin: h.Pin} }

// etcdInRancher has Rancher remove the member. Rancher also reconfigures the other nodes, and fails if the member is already gone.
type etcdInRancher struct {
	etcd.Cluster
	node leavingNode
}

func (e etcdInRancher) Remove(ctx context.Context, _ facts.EtcdMember) error {
	return e.node.deleteInRancher(ctx)
}
