package lab

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"
)

// A Version is a release of Kubernetes that the lab has.
type Version string

// The last release with dockershim, and a recent one.
const (
	Kubernetes123 Version = "v1.23.6"
	Kubernetes134 Version = "v1.34.3"
)

// KubernetesOptions are all optional.
type KubernetesOptions struct {
	Version Version // default: Kubernetes134, which starts faster
	Agent   bool    // as in RKE, for every host
	Full    bool    // as in RKE, for every host
}

// Kubernetes is a real control plane, which runs beside its hosts and so outlasts their purge.
type Kubernetes struct {
	Hosts      []*Host // the first has every role; the others are workers
	CA         *CA
	Kubeconfig string // an administrator's, who logs in with a token
	Config     *rest.Config
	Client     kubernetes.Interface

	lab       *Lab
	version   Version
	port      int
	apiServer *process

	options     KubernetesOptions
	deployAgent sync.Once // a cluster that is used again keeps Rancher's agent
}

// Kubernetes installs RKE on the hosts and makes them the Ready nodes of a new cluster.
func (l *Lab) Kubernetes(hosts []*Host, options KubernetesOptions) *Kubernetes {
	l.t.Helper()
	k := l.newKubernetes(options.Version)
	k.startAPIServer(k.startEtcd(k.path("etcd")))
	k.join(hosts, options)
	return k
}

// APIServerFrom starts an etcd on a data folder that was restored from a snapshot, and an API server with no nodes.
func (l *Lab) APIServerFrom(dataDir string) *Kubernetes {
	l.t.Helper()
	k := l.newKubernetes("")
	k.startAPIServer(k.startEtcd(dataDir))
	k.awaitAPIServer()
	return k
}

// newKubernetes starts nothing yet.
func (l *Lab) newKubernetes(version Version) *Kubernetes {
	l.t.Helper()
	k := &Kubernetes{lab: l, version: cmp.Or(version, Kubernetes134), port: newPort(), CA: l.NewCA()}
	token := l.newToken()
	k.Kubeconfig = k.writeKubeconfig("admin", &clientcmdapi.AuthInfo{Token: token})
	k.Config = &rest.Config{
		Host: k.address(), BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: []byte(k.CA.PEM)},
		QPS: -1, WarningHandler: rest.NoWarnings{},
	}
	client, err := kubernetes.NewForConfig(k.Config)
	l.must(err)
	k.Client = client
	return k
}

func (k *Kubernetes) join(hosts []*Host, options KubernetesOptions) {
	k.lab.t.Helper()
	k.Hosts, k.options = hosts, options
	k.lab.must(each(hosts, func(h *Host) error { return h.installRKE(k.rke(h)) }))
	k.awaitAPIServer()
	pods := k.watchPods()
	for _, h := range hosts {
		n := &node{host: h, client: k.Client, pods: pods, containers: map[string]bool{}}
		h.must(n.register(context.Background(), string(k.version), k.rke(h).ControlPlane))
		h.kubelet.join(n)
		k.forwardAPI(h, k.rke(h))
	}
	k.startControllers()
}

func (k *Kubernetes) rke(h *Host) RKE {
	return RKE{ControlPlane: h == k.Hosts[0], Agent: k.options.Agent, Full: k.options.Full, CA: k.CA}
}

func (k *Kubernetes) watchPods() corelisters.PodLister {
	source := cache.NewListWatchFromClient(k.Client.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, fields.Everything())
	informer := cache.NewSharedIndexInformer(source, &corev1.Pod{}, 0, cache.Indexers{})
	silent := klog.NewContext(context.Background(), klog.Logger{}) // tests stop API servers on purpose
	ctx, cancel := context.WithCancel(silent)
	var running sync.WaitGroup
	running.Go(func() { informer.RunWithContext(ctx) })
	k.lab.t.Cleanup(func() { cancel(); running.Wait() })
	return corelisters.NewPodLister(informer.GetIndexer())
}

// StopAPIServer kills the API server for good. The kubelets keep their pods running.
func (k *Kubernetes) StopAPIServer() { k.apiServer.kill() }

// file names one of this cluster's files, relative to the lab's folder.
func (k *Kubernetes) file(name string) string { return fmt.Sprintf("kubernetes-%d/%s", k.port, name) }

func (k *Kubernetes) hostPort() string { return net.JoinHostPort(gateway, strconv.Itoa(k.port)) }
func (k *Kubernetes) address() string  { return "https://" + k.hostPort() }
