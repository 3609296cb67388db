package plan

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// checkEtcdOnlyHosts ties each host that has etcd, but no CA of Kubernetes, to the cluster. A node that is a client of
// the same etcd vouches for it, and is itself checked for its cluster and for an API server that answers.
func (f Findings) checkEtcdOnlyHosts(nodes []Node) (problems []spec.Problem) {
	clusterIsKnown := len(f.clusterCAs()) > 0
	clients := lists.Filter(nodes, func(n Node) bool { return len(n.Scan.Facts.CAs) > 0 && len(n.Scan.Facts.Layout.EtcdCAs) > 0 })
	// One that remove-node has found in the cluster's etcd is a member.
	etcds := lists.Filter(nodes, func(n Node) bool { return n.Scan.Facts.Etcd != "" && len(n.Scan.Facts.CAs) == 0 && !n.isMember() })
	someScanFailed := slices.ContainsFunc(nodes, Node.scanFailed)
	for _, n := range etcds {
		cas := n.Scan.Facts.Layout.EtcdCAs
		refuse := func(code spec.Code, message, fix string) {
			problems = append(problems, spec.Problem{Node: n.Name, Code: code, Message: message, Fix: fix})
		}
		switch {
		case slices.ContainsFunc(clients, func(client Node) bool { return f.sameCA(cas, client.Scan.Facts.Layout.EtcdCAs) }):
		case len(clients) > 0 && len(cas) > 0:
			refuse(spec.CodeWrongCluster, fmt.Sprintf("%s has another cluster's etcd: its CA is not the one that %s trusts", n.Access.Address, clients[0].Name),
				"check the address")
		case f.otherCA(cas, etcds[0].Scan.Facts.Layout.EtcdCAs):
			refuse(spec.CodeMixedClusters, fmt.Sprintf("this host and %s have the etcds of different clusters: their CAs differ", etcds[0].Name),
				"check the addresses, and purge one cluster's hosts at a time")
		case f.Live || someScanFailed || f.clusterCheckFailed():
		case clusterIsKnown || n.Scan.Facts.Etcd == facts.EtcdRuns:
			fix := "check the address, and list one of that cluster's control-plane hosts too"
			if !namesCluster(f.Spec) {
				fix += "; if none is left, add --live"
			}
			refuse(spec.CodeClusterLive, fmt.Sprintf("%s has only a cluster's etcd, which may be in use, and nothing shows that it is the one to remove", n.Access.Address), fix)
		}
	}
	return problems
}
