package simulated

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

const namespace = "shop"

// serveKubernetes answers what a drain asks.
func (c *Cluster) serveKubernetes() {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/namespaces/kube-system", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, corev1.Namespace{ObjectMeta: object(Name)})
	})
	mux.HandleFunc("POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusCreated, authorizationv1.SelfSubjectAccessReview{Status: authorizationv1.SubjectAccessReviewStatus{Allowed: true}})
	})
	mux.HandleFunc("GET /api/v1/nodes", c.listNodes)
	mux.HandleFunc("/api/v1/nodes/{name}", c.getOrPatchNode)
	mux.HandleFunc("GET /api/v1/pods", c.listPods)
	mux.HandleFunc("POST /api/v1/namespaces/"+namespace+"/pods/{name}/eviction", c.evict)
	mux.HandleFunc("/", nothing)

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mux.ServeHTTP(w, r)
		c.requests.add("Kubernetes " + r.Method + " " + strings.TrimPrefix(r.Pattern, r.Method+" "))
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	c.t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	c.api = &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
}

func (c *Cluster) kubeconfig() string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: c
clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: c, user: {token: simulated}}]
contexts: [{name: c, context: {cluster: c, user: c}}]
`, c.api.Host, base64.StdEncoding.EncodeToString(c.api.CAData))
}

// nothing gives an empty list of any kind, and finds no object.
func nothing(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Has("limit") {
		reply(w, http.StatusOK, struct{}{})
		return
	}
	status := apierrors.NewNotFound(schema.GroupResource{}, path.Base(r.URL.Path)).Status()
	status.Kind, status.APIVersion = "Status", "v1"
	reply(w, http.StatusNotFound, status)
}

func object(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, UID: types.UID(uid(name))}
}

func (h *Host) node() corev1.Node {
	h.mu.Lock()
	defer h.mu.Unlock()
	return corev1.Node{
		ObjectMeta: object(h.Name),
		Spec:       corev1.NodeSpec{Unschedulable: h.cordoned, ProviderID: "aws:///eu-west-1a/i-" + digest(h.Address)[:17]},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: h.Address}, {Type: corev1.NodeHostName, Address: h.Name}},
		},
	}
}

// page gives the items of whole hosts, from the one that the request continues at, until it has its limit.
func page[T any](hosts []*Host, r *http.Request, of func(*Host) []T) (items []T, meta metav1.ListMeta) {
	from, _ := strconv.Atoi(r.URL.Query().Get("continue"))
	limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
	for i := from; i < len(hosts); i++ {
		if limit > 0 && len(items) >= limit {
			return items, metav1.ListMeta{Continue: strconv.Itoa(i)}
		}
		items = append(items, of(hosts[i])...)
	}
	return items, meta
}

func (c *Cluster) listNodes(w http.ResponseWriter, r *http.Request) {
	items, meta := page(c.Hosts, r, func(h *Host) []corev1.Node { return []corev1.Node{h.node()} })
	reply(w, http.StatusOK, corev1.NodeList{ListMeta: meta, Items: items})
}

func (c *Cluster) getOrPatchNode(w http.ResponseWriter, r *http.Request) {
	h := c.byName[r.PathValue("name")]
	if patch, _ := io.ReadAll(r.Body); len(patch) > 0 {
		h.mu.Lock()
		h.cordoned = strings.Contains(string(patch), `"unschedulable":true`)
		h.mu.Unlock()
	}
	reply(w, http.StatusOK, h.node())
}

func (c *Cluster) listPods(w http.ResponseWriter, r *http.Request) {
	hosts := c.Hosts
	if name, one := strings.CutPrefix(r.URL.Query().Get("fieldSelector"), "spec.nodeName="); one {
		hosts = []*Host{c.byName[name]}
	}
	items, meta := page(hosts, r, func(h *Host) (pods []corev1.Pod) {
		for _, name := range h.Pods() {
			pod := corev1.Pod{ObjectMeta: object(name), Spec: corev1.PodSpec{NodeName: h.Name}}
			pod.Namespace = namespace
			pods = append(pods, pod)
		}
		return pods
	})
	reply(w, http.StatusOK, corev1.PodList{ListMeta: meta, Items: items})
}

func (c *Cluster) evict(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	at, _ := strconv.Atoi(strings.Split(name, "-")[2])
	h := c.Hosts[at]
	h.mu.Lock()
	h.pods = slices.DeleteFunc(h.pods, func(pod string) bool { return pod == name })
	h.mu.Unlock()
	reply(w, http.StatusCreated, metav1.Status{Status: metav1.StatusSuccess})
}
