package plan

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// checkCluster makes sure that Rancher, the kubeconfig and the caller all mean
// one cluster, and that it is not the one that Rancher runs in.
func (f Findings) checkCluster(uid string) []spec.Problem {
	rancher, kube := f.Rancher.Facts, f.Kubernetes.Facts
	var problems []spec.Problem
	if kube.RunsRancher || f.sameCA(kube.CAs, rancher.ServerCAs) {
		problems = append(problems, spec.Problem{Code: spec.CodeRancherServer,
			Message: "this cluster runs the Rancher server",
			Fix:     "check the kubeconfig and its context; Sundown never removes Rancher itself"})
	}
	if f.Spec.Kubernetes != nil && (f.otherCA(kube.CAs, rancher.CAs) || noMemberInCommon(kube.Members, rancher.Members)) {
		problems = append(problems, spec.Problem{Code: spec.CodeMixedClusters,
			Message: fmt.Sprintf("the kubeconfig leads to another cluster than Rancher's %s", rancher.Cluster.ID),
			Fix:     "check kubernetes.kubeconfig, kubernetes.context and rancher.cluster"})
	}
	if f.Expect != "" && f.Expect != uid && f.Expect != kube.UID && !f.clusterCheckFailed() {
		found := "it has " + uid
		if uid == "" {
			found = "no such cluster was found"
		}
		problems = append(problems, spec.Problem{Code: spec.CodeIdentityChanged,
			Message: fmt.Sprintf("expected the cluster with UID %s, but %s", f.Expect, found),
			Fix:     "if this is the cluster that you mean, run again without that expectation"})
	}
	return problems
}

// sameCA reports whether two bundles are one cluster's. To v0.1.0, any certificate in common showed that.
func (f Findings) sameCA(a, b facts.CAs) bool {
	if f.Format1 {
		return slices.ContainsFunc(a, memberOf(b))
	}
	return a.Match(b)
}

// otherCA reports whether two bundles are known, and not one cluster's.
func (f Findings) otherCA(a, b facts.CAs) bool { return len(a) > 0 && len(b) > 0 && !f.sameCA(a, b) }

// noMemberInCommon reports whether two lists of members have no node in common.
func noMemberInCommon(a, b []facts.Member) bool {
	x := newIndex(a, func(m facts.Member) []string { return []string{m.Name} })
	return len(a) > 0 && len(b) > 0 && len(x.find(lists.Map(b, func(m facts.Member) string { return m.Name }))) == 0
}

// clusterCheckFailed reports whether a system that could have shown which cluster the hosts belong to failed its own check.
func (f Findings) clusterCheckFailed() bool {
	return len(f.rancherProblems())+len(f.kubernetesProblems()) > 0
}

// checkHosts makes sure that every host belongs to this cluster, or to none.
func (f Findings) checkHosts(nodes []Node) []spec.Problem {
	cas := f.clusterCAs()
	problems := checkDocker(nodes, false)
	var first Node
	for _, n := range nodes {
		host := n.Scan.Facts
		if len(first.Scan.Facts.CAs) == 0 {
			first = n
		}
		refuse := func(code spec.Code, message, fix string) {
			problems = append(problems, spec.Problem{Node: n.Name, Code: code, Message: message, Fix: fix})
		}
		// Clusters restored from one snapshot share a CA, so the node must be known too, if the host has one.
		proven := f.sameCA(host.CAs, cas) && (n.isMember() || host.NoKubelet)
		switch {
		case host.RancherServer != "":
			refuse(spec.CodeRancherServer, "this host runs the Rancher server: "+host.RancherServer,
				"check the address; Sundown never purges Rancher itself")
		case f.sameCA(host.CAs, f.Rancher.Facts.ServerCAs):
			refuse(spec.CodeRancherServer, "this host is a node of the cluster that Rancher runs in",
				"check the address; Sundown never purges Rancher itself")
		case f.otherCA(host.CAs, cas):
			refuse(spec.CodeWrongCluster, fmt.Sprintf("%s belongs to another cluster: its CA is not this cluster's", n.Access.Address),
				"check the address")
		case len(cas) == 0 && f.otherCA(host.CAs, first.Scan.Facts.CAs):
			refuse(spec.CodeMixedClusters, fmt.Sprintf("this host and %s belong to different clusters: their CAs differ", first.Name),
				"check the addresses, and purge one cluster's hosts at a time")
		case host.APIAnswers && !proven && !f.Live && !f.clusterCheckFailed():
			refuse(spec.CodeClusterLive, fmt.Sprintf("%s is part of a cluster whose API server still answers, and nothing shows that it is the one to remove", n.Access.Address),
				f.fixLive())
		}
	}
	return problems
}

// fixLive offers --live only where no cluster was named, and so none can have been mistyped.
func (f Findings) fixLive() string {
	if namesCluster(f.Spec) {
		return "check the host's address, and that the spec names the cluster that it belongs to"
	}
	return "check the address; if you do mean to purge a node of a live cluster, add --live"
}
