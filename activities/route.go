package activities

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"k8s.io/client-go/rest"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/kube"
	"github.com/sundown/sundown/internal/rancher"
	"github.com/sundown/sundown/spec"
)

// Route is the way to an API server: a kubeconfig, else Rancher's proxy.
type Route struct {
	Kubernetes *spec.Kubernetes `json:"kubernetes,omitempty"`
	// Origin is where kubeconfigFrom leads.
	Origin  facts.Origin    `json:"origin,omitzero"`
	Rancher *spec.Rancher   `json:"rancher,omitempty"`
	Cluster facts.ClusterID `json:"cluster,omitzero"`
}

// KubeconfigRoute is the route to the API server that the spec's kubernetes section names.
func KubeconfigRoute(s spec.Spec) Route {
	route := Route{Kubernetes: s.Kubernetes}
	if s.Kubernetes != nil && s.Kubernetes.KubeconfigFrom != "" {
		route.Origin = facts.OriginOf(s, s.Kubernetes.KubeconfigFrom)
	}
	return route
}

func (r Route) client(ctx context.Context) (*kube.Client, error) {
	if r.Kubernetes != nil {
		config, err := r.kubeconfig(ctx)
		if err != nil {
			return nil, err
		}
		return kube.New(config)
	}
	server, err := rancher.New(*r.Rancher)
	if err != nil {
		return nil, err
	}
	return kube.New(server.Proxy(r.Cluster))
}

// kubeconfig reads a direct route's, from its file or out of its source.
func (r Route) kubeconfig(ctx context.Context) (*rest.Config, error) {
	if r.Kubernetes.KubeconfigFrom == "" {
		return kube.Kubeconfig(*r.Kubernetes)
	}
	text, err := Sources.Kubeconfig(ctx, r.Origin)
	if err != nil {
		return nil, err
	}
	return kube.InlineKubeconfig(*r.Kubernetes, text)
}

// absent reports whether there is no kubeconfig where the route says, as before a cluster is made and after it is removed.
func (r Route) absent(ctx context.Context) bool {
	if r.Kubernetes == nil {
		return false
	}
	if _, err := os.Stat(cmp.Or(r.Origin.Path, r.Kubernetes.Kubeconfig)); err != nil || r.Kubernetes.KubeconfigFrom == "" {
		return errors.Is(err, fs.ErrNotExist)
	}
	text, err := Sources.Kubeconfig(ctx, r.Origin)
	return err == nil && text == ""
}

// Identity tells one incarnation of a cluster from another of the same name.
type Identity struct {
	// UID is empty if there is no such cluster, or it does not answer.
	UID string `json:"uid,omitempty"`
	// Protected is set for a cluster that has Rancher's annotation.
	Protected bool `json:"protected,omitempty"`
	// Endpoint is set for a kubeconfig.
	Endpoint facts.Endpoint `json:"endpoint,omitzero"`
}

// identifyTimeout is how long a system that is down may hold up a resume.
const identifyTimeout = 4 * time.Second

// IdentifyCluster finds the cluster that a route leads to now.
func (a *Activities) IdentifyCluster(ctx context.Context, route Route) (Identity, error) {
	found, err := route.identify(ctx)
	return found, classify(ctx, err, Progress{})
}

func (r Route) identify(ctx context.Context) (Identity, error) {
	if r.Rancher == nil {
		client, err := r.client(ctx)
		if err != nil {
			return Identity{}, err
		}
		ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
		defer cancel()
		uid, _ := client.UID(ctx) // a server that is down is identified by its endpoint
		return Identity{UID: uid, Endpoint: client.Endpoint()}, nil
	}
	client, err := rancher.New(*r.Rancher)
	if err != nil {
		return Identity{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
	defer cancel()
	id, err := client.Find(ctx)
	protected := id.ID != "" && fault.Is(client.CheckUnprotected(ctx, id), spec.CodeProtected)
	return Identity{UID: id.UID, Protected: protected}, err
}
