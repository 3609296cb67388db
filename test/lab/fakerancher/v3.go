package fakerancher

import (
	"encoding/base64"
	"net/http"
	"path"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

func (s *Server) v3() map[string]endpoint {
	var schemas []object
	for _, id := range []string{"setting", "cluster", "clusterRegistrationToken", "project", "token", "node"} {
		schemas = append(schemas, s.schema(id, "/v3/"+strings.ToLower(id)+"s"))
	}
	return map[string]endpoint{
		"GET /v3":                                always(object{"type": "apiRoot"}),
		"GET /v3/schemas":                        always(object{"type": "collection", "data": schemas}),
		"GET /v3/settings/server-version":        always(object{"type": "setting", "value": "v2.11.3"}),
		"GET /v3/settings/k8s-version":           always(object{"type": "setting", "value": "v1.32.6-rancher1-1"}),
		"GET /v3/features/" + cleanUpFeature:     s.getCleanUpFeature,
		"GET /v3/projects":                       func(r *http.Request) answer { return s.collection(r, nil, "clusterId") },
		"GET /v3/clusters":                       s.listClusters,
		"GET /v3/clusters/{id}":                  s.one(Management, s.cluster),
		"DELETE /v3/clusters/{id}":               s.one(Management, s.cluster),
		"POST /v3/clusters/{id}":                 s.generateKubeconfig,
		"GET /v3/nodes":                          func(r *http.Request) answer { return s.collection(r, s.nodes(), "clusterId", "uuid") },
		"GET /v3/nodes/{id}":                     func(r *http.Request) answer { return withID(s.nodes(), r.PathValue("id")) },
		"DELETE /v3/nodes/{id}":                  s.deleteNode,
		"GET /v3/clusterregistrationtokens/{id}": s.registrationToken,
		"GET /v3/tokens/{id}":                    always(object{"type": "token", "enabled": true, "expired": false}),
	}
}

// collection honours some filters and, like Rancher, silently ignores any other.
func (s *Server) collection(r *http.Request, items []object, filters ...string) answer {
	query := r.URL.Query()
	for _, filter := range filters {
		if query.Has(filter) && !s.faults.IgnoreFilters {
			items = slices.DeleteFunc(items, func(item object) bool { return item[filter] != query.Get(filter) })
		}
	}
	page, next := s.page(r, items, query.Get("marker"))
	pagination := object{"total": len(items)}
	if next != "" {
		query.Set("marker", next)
		pagination["partial"], pagination["next"] = true, s.URL+r.URL.Path+"?"+query.Encode()
	}
	return ok(object{"type": "collection", "pagination": pagination, "data": page})
}

func (s *Server) listClusters(r *http.Request) answer {
	var items []object
	for _, c := range s.visible(Management) {
		items = append(items, s.cluster(c))
	}
	return s.collection(r, items, "name")
}

func (s *Server) cluster(c *Cluster) object {
	self := "/v3/clusters/" + c.ID
	o := object{
		"id": c.ID, "type": "cluster", "baseType": "cluster", "uuid": c.UID, "name": c.spec.Name,
		"created": stamp(c.spec.Created), "annotations": c.spec.Annotations,
		"state": c.state(), "transitioning": "no", "transitioningMessage": "",
		"driver": "imported", "internal": c.spec.Kind == local, "nodeCount": len(c.spec.Nodes),
		"fleetWorkspaceName": path.Dir(c.Provisioning),
		"links":              s.links(c, self),
		"actions":            object{"generateKubeconfig": s.URL + self + "?action=generateKubeconfig"},
	}
	// An agent reports the CA, and Rancher's own cluster has none.
	if c.spec.Kind != local {
		o["caCert"] = base64.StdEncoding.EncodeToString(c.spec.CA)
	}
	switch c.spec.Kind {
	case Turtles:
		o["labels"] = object{
			"cluster-api.cattle.io/capi-cluster-owner": c.spec.Name, "cluster-api.cattle.io/capi-cluster-owner-ns": "capi-clusters",
			"cluster-api.cattle.io/owned": "",
		}
	case Custom, NodeDriver:
		o["driver"] = "rancherKubernetesEngine"
	case Hosted, HostedImported:
		o["driver"], o["eksConfig"] = "EKS", object{"imported": c.spec.Kind == HostedImported}
	case CustomV2, MachinePools, ElementalPools, ProviderPools:
		annotations := object{"provisioning.cattle.io/administrated": "true"}
		for key, value := range c.spec.Annotations {
			annotations[key] = value
		}
		o["annotations"] = annotations
	}
	if c.state() == Removing {
		o["removed"], o["transitioning"] = stamp(c.removed), "yes"
		o["transitioningMessage"] = "waiting on " + path.Base(ManagementFinalizer)
	}
	return o
}

func (s *Server) nodes() []object {
	var items []object
	for _, c := range s.visible(Management) {
		for i, n := range c.spec.Nodes {
			if n.state != Gone && (!n.Pending || !c.spec.Kind.v2()) {
				items = append(items, c.node(i, n))
			}
		}
	}
	return items
}

func (c *Cluster) node(i int, n Node) object {
	o := object{
		"id": c.nodeID(i), "uuid": n.uid(), "type": "node", "clusterId": c.ID,
		"state": "registering", "requestedHostname": n.Name,
		"controlPlane": n.ControlPlane, "etcd": n.ControlPlane, "worker": !n.ControlPlane,
	}
	if !n.Pending {
		o["state"], o["nodeName"], o["hostname"], o["providerId"] = "active", n.Name, n.Name, n.ProviderID
		o["ipAddress"], o["externalIpAddress"] = n.Address, n.ExternalAddress
	}
	if n.state == Removing {
		o["state"], o["transitioningMessage"] = "removing", "waiting on node-controller"
	}
	if c.spec.Kind.rke1() {
		o["links"] = c.server.links(c, "/v3/nodes/"+c.nodeID(i))
	}
	switch {
	case c.spec.Kind == NodeDriver:
		o["nodeTemplateId"], o["nodePoolId"] = "cattle-global-nt:nt-lab", c.ID+":np-lab"
	case c.spec.Kind == Custom && n.ExternalAddress != "":
		o["customConfig"] = object{"address": n.ExternalAddress, "internalAddress": n.Address}
	case c.spec.Kind == Custom:
		o["customConfig"] = object{"address": n.Address}
	}
	return o
}

func (s *Server) registrationToken(r *http.Request) answer {
	id, name, _ := strings.Cut(r.PathValue("id"), ":")
	c, refusal := s.find(Management, id)
	if c == nil {
		return refusal
	}
	manifest := s.URL + "/v3/import/" + c.RegistrationToken + "_" + c.ID + ".yaml"
	return ok(object{
		"id": r.PathValue("id"), "type": "clusterRegistrationToken", "name": name, "clusterId": c.ID,
		"state": "active", "token": c.RegistrationToken, "manifestUrl": manifest,
		"command":     "kubectl apply -f " + manifest,
		"nodeCommand": "docker run rancher/rancher-agent:v2.11.3 --server " + s.URL + " --token " + c.RegistrationToken,
	})
}

// generateKubeconfig hands out the API token, where Rancher would mint a new one.
func (s *Server) generateKubeconfig(r *http.Request) answer {
	c, refusal := s.find(Management, r.PathValue("id"))
	switch {
	case c == nil:
		return refusal
	case r.URL.Query().Get("action") != "generateKubeconfig":
		return refuse(http.StatusUnprocessableEntity)
	}
	name := c.spec.Name
	config, err := clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: s.URL + "/k8s/clusters/" + c.ID, CertificateAuthorityData: s.CA}},
		AuthInfos:      map[string]*api.AuthInfo{name: {Token: s.Token}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	if err != nil || s.faults.KubeconfigFails {
		return refuse(http.StatusInternalServerError)
	}
	return ok(object{"type": "generateKubeconfigOutput", "config": string(config)})
}
