package state

import (
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/lists"
)

// The drain and the purge must still reach the API server and the hosts. A state does not say by which
// route, so all that could be on one waits for the last step, whatever it depends on.

// fileOrRecord matches files and DNS records, whoever their provider is.
var fileOrRecord = regexp.MustCompile(`^local_(sensitive_)?file$|_(record|record_?set|rrset)(_v\d+)?$`)

func (o *Instance) isFileOrRecord() bool {
	return fileOrRecord.MatchString(o.Type) || slices.Contains(recordTypes, o.Type)
}

// apiPort is the API server's port under every installer that Sundown knows.
const apiPort = "6443"

// leadsTo reports whether o forwards or admits traffic to one of the hosts, or to an API server's port. One that
// has such a URL is only a client, as Vault's Kubernetes login is.
func (o *Instance) leadsTo(hosts map[string]bool) (found bool) {
	o.Attributes.walk(func(keys []string, text string) {
		host, port, err := net.SplitHostPort(strings.TrimPrefix(text, "tcp://"))
		if err != nil {
			host = strings.TrimSuffix(text, "/32")
		}
		found = found || hosts[host] || port == apiPort || text == apiPort && strings.Contains(keys[len(keys)-1], "port")
	})
	return found
}

// findAccess finds the files and records, what they point to, what leads to a node, and all that is wired to any of these or to the nodes.
func (s Selection) findAccess() map[Key]bool {
	outside := lists.Filter(s.State.Instances, func(o *Instance) bool { return !o.InCluster() })
	pointers, hosts := dependentsByBlock(lists.Filter(outside, (*Instance).isFileOrRecord)), map[string]bool{}
	for _, m := range Machines(s.State.Instances, s.State.DataSources) {
		for _, host := range m.Addresses {
			hosts[host] = true
		}
	}
	return wiredTo(outside, lists.Filter(outside, func(o *Instance) bool {
		return o.isFileOrRecord() || o.isClusterPart() || s.Scope.carriesNodes(o) || o.carriesTraffic() && o.leadsTo(hosts) || o.isBehind(pointers[o.Block])
	}))
}

// isBehind reports whether one of the files or records has o's address, or needs o at its own provider, as a record does its zone.
func (o *Instance) isBehind(pointers []*Instance) bool {
	var addresses []string
	if len(pointers) > 0 && o.carriesTraffic() {
		addresses = append(o.IPs(), o.Attributes.all("dns_name", "fqdn", "hostname")...)
	}
	return slices.ContainsFunc(pointers, func(pointer *Instance) bool {
		return pointer.dependsOn(o) && (pointer.provider() == o.provider() || pointer.mentions(addresses))
	})
}

// carriesTraffic is false for what is known to only take note of an address.
func (o *Instance) carriesTraffic() bool { return !o.isLocal() && !serviceType.MatchString(o.Type) }

// wiredTo returns the roots, and what a chain of ids at their own provider joins to them in either
// direction: a machine has its subnet's id, so has a load balancer, and a listener has the load balancer's.
func wiredTo(instances, roots []*Instance) map[Key]bool {
	instances = lists.Filter(instances, (*Instance).carriesTraffic)
	byID, wires := map[string][]*Instance{}, map[*Instance][]*Instance{}
	for _, o := range instances {
		for _, id := range lists.Distinct(o.ids()...) {
			byID[id] = append(byID[id], o)
		}
	}
	for _, o := range instances {
		o.Attributes.walk(func(keys []string, text string) {
			for _, other := range byID[text] {
				if !isTag(keys) && o.dependsOn(other) && o.provider() == other.provider() {
					wires[o], wires[other] = append(wires[o], other), append(wires[other], o)
				}
			}
		})
	}
	found := KeySet(roots)
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		for _, o := range wires[queue[0]] {
			if !found[o.Key] {
				found[o.Key], queue = true, append(queue, o)
			}
		}
	}
	return found
}

func isTag(keys []string) bool {
	return strings.Contains(keys[0], "tags") || strings.Contains(keys[0], "labels")
}

// AccessThatNeeds returns what gives access and waits for the last step, and depends on one of the data sources that no node does.
func (s Selection) AccessThatNeeds(sources []*Instance) []*Instance {
	if len(sources) == 0 {
		return nil
	}
	nodes, access := dependentsByBlock(lists.Filter(s.State.Instances, s.Scope.carriesNodes)), s.findAccess()
	return lists.Filter(s.AfterDrain().ToDestroy(), func(o *Instance) bool {
		return access[o.Key] && slices.ContainsFunc(sources, func(source *Instance) bool {
			return len(nodes[source.Block]) == 0 && slices.Contains(o.Dependencies, source.Block)
		})
	})
}
