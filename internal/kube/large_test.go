package kube

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/sundown/sundown/internal/facts"
)

const (
	largest  = 1000
	podsEach = 110
)

// largeCluster stands in for the API server of the largest cluster that Sundown takes. It makes
// its objects as they are asked for, and counts what it is made to do.
type largeCluster struct {
	t   *testing.T
	url string
	// latency is what each write takes.
	latency time.Duration

	mu       sync.Mutex
	cordoned map[string]bool
	// evictions counts by pod. An evicted pod lingers for a few looks at its node.
	evictions, looks map[string]int
	// freshLists counts the lists that the cache could not answer, by resource.
	freshLists             map[string]int
	listed, longestPage    int
	inFlight, mostInFlight int
}

func newLargeCluster(t *testing.T) *largeCluster {
	c := &largeCluster{t: t, cordoned: map[string]bool{}, evictions: map[string]int{}, looks: map[string]int{}, freshLists: map[string]int{}}
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) runtime.Object{
		"GET /api/v1/namespaces/kube-system": func(*http.Request) runtime.Object {
			return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{UID: "cluster"}}
		},
		"GET /apis/policy/v1/poddisruptionbudgets":          func(*http.Request) runtime.Object { return &policyv1.PodDisruptionBudgetList{} },
		"GET /api/v1/nodes":                                 c.listNodes,
		"GET /api/v1/nodes/{name}":                          func(r *http.Request) runtime.Object { return c.node(r.PathValue("name")) },
		"PATCH /api/v1/nodes/{name}":                        c.cordon,
		"GET /api/v1/pods":                                  c.listPods,
		"POST /api/v1/namespaces/apps/pods/{name}/eviction": c.evict,
		"GET /apis/storage.k8s.io/v1/volumeattachments":     c.listAttachments,
		"GET /api/v1/persistentvolumes":                     c.listVolumes,
		"GET /api/v1/persistentvolumeclaims":                func(*http.Request) runtime.Object { return &corev1.PersistentVolumeClaimList{} },
	} {
		mux.HandleFunc(pattern, c.serve(answer))
	}
	server := httptest.NewUnstartedServer(mux)
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// client makes a new one each time, as each activity does.
func (c *largeCluster) client() *Client {
	client := mustNew(c.t, &rest.Config{Host: c.url, TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
	client.answerTimeout = requestTimeout // the server shares a busy machine with its clients
	return client
}

func (c *largeCluster) serve(answer func(*http.Request) runtime.Object) http.HandlerFunc {
	format, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	encoder := scheme.Codecs.EncoderForVersion(format.Serializer, schema.GroupVersions(scheme.Scheme.PrioritizedVersionsAllGroups()))
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			c.fly(1)
			time.Sleep(c.latency)
			c.fly(-1)
		}
		c.mu.Lock()
		object := answer(r)
		c.mu.Unlock()
		w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
		assert.NoError(c.t, encoder.Encode(object, w))
	}
}

func (c *largeCluster) fly(more int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inFlight += more
	c.mostInFlight = max(c.mostInFlight, c.inFlight)
}

// page returns the part of a list of total items that a request asks for.
func page[T any](c *largeCluster, r *http.Request, total int, item func(int) T) (items []T, meta metav1.ListMeta) {
	query := r.URL.Query()
	from, _ := strconv.Atoi(query.Get("continue"))
	limit, _ := strconv.Atoi(query.Get("limit"))
	to := min(from+cmp.Or(limit, total), total)
	for i := from; i < to; i++ {
		items = append(items, item(i))
	}
	if to < total {
		meta.Continue = strconv.Itoa(to)
	}
	if from == 0 && query.Get("resourceVersion") == "" {
		c.freshLists[path.Base(r.URL.Path)]++
	}
	c.listed, c.longestPage = c.listed+len(items), max(c.longestPage, len(items))
	return items, meta
}

func nodeName(i int) string { return fmt.Sprintf("ip-192-0-2-%04d.eu-west-1.compute.internal", i) }

func largeMembers(n int) []facts.Member {
	members := make([]facts.Member, n)
	for i := range members {
		members[i] = facts.Member{Name: nodeName(i), UID: uidOf(nodeName(i))}
	}
	return members
}

func uidOf(name string) string { return fmt.Sprintf("%.18x", sha256.Sum256([]byte(name))) }

func (c *largeCluster) node(name string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(uidOf(name))},
		Spec:       corev1.NodeSpec{Unschedulable: c.cordoned[name], ProviderID: "aws:///eu-west-1a/i-0123456789abcdef0"},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: "192.0.2.100"}, {Type: corev1.NodeExternalIP, Address: "203.0.113.100"},
				{Type: corev1.NodeInternalDNS, Address: name}, {Type: corev1.NodeHostName, Address: name},
				{Type: corev1.NodeExternalDNS, Address: "ec2-203-0-113-100.eu-west-1.compute.example.com"},
			},
		},
	}
}

func (c *largeCluster) listNodes(r *http.Request) runtime.Object {
	items, meta := page(c, r, largest, func(i int) corev1.Node { return *c.node(nodeName(i)) })
	return &corev1.NodeList{ListMeta: meta, Items: items}
}

func (c *largeCluster) cordon(r *http.Request) runtime.Object {
	c.cordoned[r.PathValue("name")] = true
	return c.node(r.PathValue("name"))
}

func podOn(node string, i int) corev1.Pod {
	name := fmt.Sprint("web-", i, "-", node)
	return corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: apps, Name: name, UID: types.UID(name)}, Spec: corev1.PodSpec{NodeName: node}}
}

// linger is how many looks an evicted pod or a detaching volume lasts.
const linger = 4

func (c *largeCluster) listPods(r *http.Request) runtime.Object {
	total, pod := largest*podsEach, func(i int) corev1.Pod { return podOn(nodeName(i/podsEach), i%podsEach) }
	if node, ok := strings.CutPrefix(r.URL.Query().Get("fieldSelector"), "spec.nodeName="); ok {
		total, pod = podsEach, func(i int) corev1.Pod { return podOn(node, i) }
		if c.looks[node]++; c.looks[node] > linger {
			total = 0
		}
	}
	items, meta := page(c, r, total, pod)
	return &corev1.PodList{ListMeta: meta, Items: items}
}

func (c *largeCluster) evict(r *http.Request) runtime.Object {
	c.evictions[r.PathValue("name")]++
	return &metav1.Status{Status: metav1.StatusSuccess}
}

// listAttachments has one for each node, of which the first node's goes after a while.
func (c *largeCluster) listAttachments(r *http.Request) runtime.Object {
	first, last := 0, largest
	if c.looks["attachments"]++; c.looks["attachments"] > linger {
		first = 1
	}
	if r.URL.Query().Get("fieldSelector") == "metadata.name=0" {
		last = 1
	}
	items, meta := page(c, r, last-first, func(i int) storagev1.VolumeAttachment {
		return storagev1.VolumeAttachment{
			ObjectMeta: metav1.ObjectMeta{Name: strconv.Itoa(first + i)}, Spec: storagev1.VolumeAttachmentSpec{NodeName: nodeName(first + i)},
		}
	})
	return &storagev1.VolumeAttachmentList{ListMeta: meta, Items: items}
}

func (c *largeCluster) listVolumes(r *http.Request) runtime.Object {
	items, meta := page(c, r, maxVolumes+1, func(i int) corev1.PersistentVolume {
		return corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: strconv.Itoa(i), Annotations: map[string]string{provisionedBy: "disk.example.com"}},
			Spec: corev1.PersistentVolumeSpec{
				PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete, ClaimRef: &corev1.ObjectReference{UID: "claim"},
			},
		}
	})
	return &corev1.PersistentVolumeList{ListMeta: meta, Items: items}
}
