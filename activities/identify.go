package activities

import (
	"context"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/rancher"
	"github.com/sundown/sundown/internal/terraform"
	"github.com/sundown/sundown/spec"
)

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
		uid, _ := client.UID(ctx) // a server that is down is told by its endpoint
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

// StateIdentity tells one Terraform state from another.
type StateIdentity struct {
	Lineage   string `json:"lineage,omitempty"`
	Workspace string `json:"workspace,omitempty"`
}

// IdentifyState finds the state that a Terraform folder leads to now.
func (a *Activities) IdentifyState(ctx context.Context, config spec.Terraform) (StateIdentity, error) {
	found, err := terraform.List(ctx, config)
	return StateIdentity{Lineage: found.Lineage, Workspace: found.Workspace}, classify(ctx, err, Progress{})
}
