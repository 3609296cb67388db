package fakerancher

import (
	"net/http"
	"path"
	"slices"
	"strings"
)

const (
	provisioningClusters = "/provisioning.cattle.io.clusters"
	managementClusters   = "/management.cattle.io.clusters"
	machines             = "/cluster.x-k8s.io.machines"
)

func (s *Server) v1(root string) map[string]endpoint {
	provisioning := func(c *Cluster) object { return s.provisioning(root, c) }
	list := s.list(Provisioning, func(c *Cluster) []object { return []object{provisioning(c)} })
	schemas := []object{s.schema("provisioning.cattle.io.cluster", root+provisioningClusters)}
	get, remove := "GET "+root, "DELETE "+root
	return map[string]endpoint{
		get:                        always(object{"type": "apiRoot"}),
		get + "/schemas":           always(object{"type": "collection", "data": schemas}),
		get + provisioningClusters: list,
		get + provisioningClusters + "/{namespace}":         list,
		get + provisioningClusters + "/{namespace}/{id}":    s.one(Provisioning, provisioning),
		remove + provisioningClusters + "/{namespace}/{id}": s.one(Provisioning, provisioning),
		get + managementClusters + "/{id}":                  s.one(Management, (*Cluster).management),
		get + machines + "/{namespace}":                     s.whenMachinesAreAllowed(s.list(Machines, (*Cluster).machines)),
		get + machines + "/{namespace}/{id}":                s.whenMachinesAreAllowed(s.getMachine),
		remove + machines + "/{namespace}/{id}":             s.whenMachinesAreAllowed(s.deleteMachine),
	}
}

// unknownType is the answer for a type that is not among the user's schemas, which hold only those that it has a right to.
var unknownType = answer{http.StatusNotFound, ""}

// whenMachinesAreAllowed follows an owner's role, which names each machine, and so has no rule for the type once there is none.
func (s *Server) whenMachinesAreAllowed(e endpoint) endpoint {
	return func(r *http.Request) answer {
		if s.faults.ForbiddenWhenGone && !slices.ContainsFunc(s.visible(Machines), func(c *Cluster) bool { return len(c.machines()) > 0 }) {
			return unknownType
		}
		return e(r)
	}
}

func (s *Server) whenTypesAreKnown(e endpoint) endpoint {
	return func(r *http.Request) answer {
		if s.faults.NoV1Types {
			return unknownType
		}
		return e(r)
	}
}

func (s *Server) list(record Record, render func(*Cluster) []object) endpoint {
	return func(r *http.Request) answer {
		var items []object
		for _, c := range s.visible(record) {
			if slices.Contains([]string{"", path.Dir(c.Provisioning)}, r.PathValue("namespace")) {
				items = append(items, render(c)...)
			}
		}
		if name, ok := strings.CutPrefix(r.URL.Query().Get("filter"), "metadata.name="); ok && !s.faults.IgnoreFilters {
			// Without its SQL cache, Rancher matches any part of the value.
			items = slices.DeleteFunc(items, func(item object) bool { return !strings.Contains(path.Base(item["id"].(string)), name) })
		}
		page, next := s.page(r, items, r.URL.Query().Get("continue"))
		return ok(object{"type": "collection", "count": len(items), "continue": next, "data": page})
	}
}

func (c *Cluster) metadata(namespace, name, finalizer string) object {
	o := object{
		"namespace": namespace, "name": name, "creationTimestamp": stamp(c.spec.Created),
		"finalizers": []string{finalizer},
		"state":      object{"name": "active", "message": "", "transitioning": false, "error": false},
	}
	if c.state() == Removing {
		o["deletionTimestamp"] = stamp(c.removed)
		o["state"] = object{"name": "removing", "message": "waiting on " + path.Base(finalizer), "transitioning": true, "error": false}
	}
	return o
}

func (c *Cluster) management() object {
	metadata := c.metadata("", c.ID, ManagementFinalizer)
	metadata["uid"] = c.UID
	return object{
		"id": c.ID, "type": "management.cattle.io.cluster", "metadata": metadata,
		"spec": object{"displayName": c.spec.Name, "internal": c.spec.Kind == local},
	}
}

func (s *Server) provisioning(root string, c *Cluster) object {
	namespace, name, _ := strings.Cut(c.Provisioning, "/")
	metadata, spec := c.metadata(namespace, name, ProvisioningFinalizer), object{}
	metadata["annotations"] = c.spec.ProvisioningAnnotations
	switch {
	case c.spec.Kind == CustomV2:
		spec["rkeConfig"] = object{}
	case c.spec.Kind.hasPools():
		spec["rkeConfig"] = object{"machinePools": []object{{"name": "pool", "quantity": len(c.spec.Nodes)}}}
	default:
		metadata["annotations"] = object{"provisioning.cattle.io/management-cluster-display-name": c.spec.Name}
	}
	return object{
		"id": c.Provisioning, "type": "provisioning.cattle.io.cluster",
		"links":    s.links(c, root+provisioningClusters+"/"+c.Provisioning),
		"metadata": metadata, "spec": spec,
		"status": object{"clusterName": c.ID, "ready": c.state() == Active},
	}
}

func (c *Cluster) machines() []object {
	namespace, cluster, _ := strings.Cut(c.Provisioning, "/")
	infrastructure := map[Kind]object{
		CustomV2:       {"apiVersion": "rke.cattle.io/v1", "kind": "CustomMachine"},
		MachinePools:   {"apiVersion": "rke-machine.cattle.io/v1", "kind": "Amazonec2Machine"},
		ElementalPools: {"apiVersion": "elemental.cattle.io/v1beta1", "kind": "MachineInventorySelector"},
		ProviderPools:  {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "AWSMachine"}, // as Cluster API's v1beta2 writes it
	}[c.spec.Kind]
	var items []object
	for i, n := range c.spec.Nodes {
		if n.state == Gone {
			continue
		}
		name := c.machineName(i)
		metadata := c.metadata(namespace, name, MachineFinalizer)
		if metadata["uid"] = n.uid(); n.state == Removing {
			metadata["deletionTimestamp"], metadata["state"] = stamp(c.spec.Created), object{"message": "waiting on node-controller"}
		}
		items = append(items, object{
			"id": namespace + "/" + name, "type": "cluster.x-k8s.io.machine",
			"metadata": metadata, "links": c.server.links(c, "/v1"+machines+"/"+namespace+"/"+name),
			"spec":   object{"clusterName": cluster, "providerID": n.ProviderID, "infrastructureRef": infrastructure},
			"status": n.machineStatus(),
		})
	}
	return items
}

func (n Node) machineStatus() object {
	addresses := []object{{"type": "InternalIP", "address": n.Address}, {"type": "Hostname", "address": n.Name}}
	if n.ExternalAddress != "" {
		addresses = append(addresses, object{"type": "ExternalIP", "address": n.ExternalAddress})
	}
	if n.Pending {
		return object{"phase": "Provisioning", "addresses": addresses}
	}
	return object{"phase": "Running", "addresses": addresses, "nodeRef": object{"name": n.Name}}
}
