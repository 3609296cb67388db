// Package kube inspects, cordons and drains a Kubernetes cluster, and takes single nodes out of one. Start at
// Client.Drain; drain_rules.go says what happens to each kind of pod. inspect.go has the preflight checks, and leaving.go
// the removal of a node from a cluster that stays. balancers.go, volumes.go and karpenter.go release what a cluster made in its cloud.
//
// It calls the eviction API itself. kubectl's drain package evicts by name alone, so it can hit a pod's replacement, and
// it loses the name of the budget that refuses.
package kube

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/semaphore"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

const (
	// answerTimeout is what a dead API server costs.
	answerTimeout = 10 * time.Second
	// requestTimeout leaves room for a page of pods through Rancher's proxy, and for admission webhooks.
	requestTimeout = 40 * time.Second
	// graceMargin is how long a kubelet may take to finish with a pod after its grace period.
	graceMargin = 30 * time.Second
)

// Client talks to one API server. It is safe for concurrent use.
type Client struct {
	api      kubernetes.Interface
	server   string
	endpoint facts.Endpoint
	token    string
	inFlight *semaphore.Weighted

	answerTimeout time.Duration
	graceMargin   time.Duration
}

// client-go logs to stderr, across the progress table, what it also returns as errors.
var silenceLogs = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

// New returns a client for config. It contacts nothing.
func New(config *rest.Config) (*Client, error) {
	silenceLogs()
	config = rest.CopyConfig(config)
	config.UserAgent = "sundown"
	config.Timeout = requestTimeout
	config.WarningHandler = rest.NoWarnings{}
	// The default of five requests a second would spend 22 seconds on one full node, and ten minutes on the cordon of the
	// largest cluster. maxInFlight protects the server instead.
	config.QPS = -1
	var api *kubernetes.Clientset
	httpClient, err := httpClientFor(config)
	if err == nil {
		api, err = kubernetes.NewForConfigAndClient(config, httpClient)
	}
	if err != nil {
		return nil, spec.Problem{
			Code:    spec.CodeKubernetesConfig,
			Message: "cannot use the Kubernetes credentials: " + prose.Brief(err.Error()),
			Fix:     "check the kubeconfig with kubectl --kubeconfig FILE get nodes",
		}
	}
	// A CA that cannot be read has failed the client already.
	_ = rest.LoadTLSFiles(config)
	server := api.CoreV1().RESTClient().Get().URL()
	return &Client{
		endpoint:      facts.Endpoint{Server: server.Host + strings.TrimSuffix(server.Path, "/api/v1"), CA: strings.Join(facts.ParseCAs(config.CAData), " ")},
		api:           api,
		server:        server.Host,
		token:         config.BearerToken,
		inFlight:      semaphoreFor(config.Host),
		answerTimeout: answerTimeout,
		graceMargin:   graceMargin,
	}, nil
}

// Endpoint returns the API server that the client talks to.
func (c *Client) Endpoint() facts.Endpoint { return c.endpoint }

func (c *Client) serverHost() string { return (&url.URL{Host: c.server}).Hostname() }

// Created returns the UID and the creation time of the kube-system namespace, which stand for the cluster's.
func (c *Client) Created(ctx context.Context) (uid string, at time.Time, err error) {
	short, cancel := context.WithTimeout(ctx, c.answerTimeout)
	defer cancel()
	namespace, err := c.api.CoreV1().Namespaces().Get(short, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return "", time.Time{}, c.problem(ctx, "read the kube-system namespace", err)
	}
	return string(namespace.UID), namespace.CreationTimestamp.Time, nil
}

// UID returns what identifies the cluster.
func (c *Client) UID(ctx context.Context) (string, error) {
	uid, _, err := c.Created(ctx)
	return uid, err
}

func (c *Client) checkCluster(ctx context.Context, approved string) error {
	uid, err := c.UID(ctx)
	if err != nil || uid == approved {
		return err
	}
	return spec.Problem{
		Code:    spec.CodeIdentityChanged,
		Message: fmt.Sprintf("the API server at %s is not the cluster that was approved: its UID is %s, not %s", c.server, uid, approved),
		Fix:     "point the kubeconfig back at the approved cluster, or cancel this run and plan again",
	}
}
