package facts

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/canonical"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/spec"
)

// Terraform is what a trial plan showed.
type Terraform struct {
	// Lineage is empty when there is no state.
	Lineage   string `json:"lineage,omitempty"`
	Serial    uint64 `json:"serial,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	// Configuration is a digest of the code, variables and files that the plan was made from. v0.1.0 recorded none.
	Configuration string `json:"configuration,omitempty"`
	// Secrets find the state's secrets in a message, when a destroy has dropped them from the state.
	Secrets secret.Prints `json:"secrets,omitzero"`
	// Changes is everything that would be done, uncapped and sorted by address.
	Changes []Change `json:"changes,omitempty"`
	// Kept are the addresses that Terraform alone would have taken along.
	Kept []string `json:"kept,omitempty"`
	// Needed are covered only by `all` or a module, and something that stays depends on them. Only the machines go.
	Needed []string `json:"needed,omitempty"`
	// Machines are all the machines in the state, destroyed or not.
	Machines []Machine `json:"machines,omitempty"`
	// TargetsMachines is set when the targets cover a machine in the state, or
	// an instance of one that the configuration declares. A cloud's cluster counts for its machines.
	TargetsMachines bool `json:"targetsMachines,omitempty"`
	// LacksCluster is set when the targets cover a cloud's cluster that the configuration declares, and the state has none.
	LacksCluster bool `json:"lacksCluster,omitempty"`
	// Missing are the spec's names that match nothing here.
	Missing []Missing `json:"missing,omitempty"`
	// NotFound is what an ordinary plan's refresh did not find. A destroy has that among its changes.
	NotFound []string `json:"notFound,omitempty"`
	// NotFoundProviders has Change.Provider for those addresses.
	NotFoundProviders map[string]string `json:"notFoundProviders,omitempty"`
	// SeeingProviders are the provider configurations that found something.
	SeeingProviders []string `json:"seeing,omitempty"`
	// Holders are set for an ordinary plan.
	Holders []Holder `json:"holders,omitempty"`
	// Clusters are all the cluster resources in the state, destroyed or not.
	Clusters []ClusterResource `json:"clusters,omitempty"`
	// NodeGroups and TalosResets are likewise all those in the state.
	NodeGroups  []NodeGroup  `json:"nodeGroups,omitempty"`
	TalosResets []TalosReset `json:"talosResets,omitempty"`
	// NewMachines are the addresses of the machines that an ordinary plan creates or replaces.
	NewMachines []string `json:"newMachines,omitempty"`
	// Planned are the nodes of the planned rke_cluster, and Unknown names those that have no address yet.
	Planned []spec.Node `json:"planned,omitempty"`
	Unknown []string    `json:"unknown,omitempty"`
	Notes   []string    `json:"notes,omitempty"`
}

// Change is what Terraform would do to one resource instance.
type Change struct {
	Address string `json:"address"`
	// Deposed is the key of an object that a replacement left behind.
	Deposed string `json:"deposed,omitempty"`
	Action  Action `json:"action"`
	// Identity is a digest of the resource's id and of its refreshed name and
	// UUID, since ids are reused. It is a digest because an id can be a secret.
	Identity string `json:"identity"`
	// Provider is its provider configuration, such as aws.west. It is empty for the default one of its type.
	Provider string `json:"provider,omitempty"`
	// InCluster is set for a resource that lives inside a Kubernetes cluster.
	InCluster bool `json:"inCluster,omitempty"`
	// Order is set where a teardown keeps Terraform's order, in place of destroying just what is in the cluster first.
	Order Order `json:"order,omitempty"`
	// ResourceRole is set until the plan has settled the Order.
	ResourceRole
	// Owner is set for a resource that no target covers: it is the targeted instance that it belongs to.
	Owner string `json:"owner,omitempty"`
	// Revision is a digest of the configuration from which a create or an update takes its values.
	Revision string `json:"revision,omitempty"`
	// Triggered is set for a replacement that another resource's change calls for.
	Triggered bool `json:"triggered,omitempty"`
	// Addressed is set for the removal of what has an IP address, and could be a machine of an unknown type.
	Addressed bool `json:"addressed,omitempty"`
	// MayHaveMachines is set in a destroy for a type that could be a machine or take some along, such as an unknown platform's cluster.
	MayHaveMachines bool `json:"mayHaveMachines,omitempty"`
	// Status is no part of an approval.
	Status ChangeStatus `json:"status,omitempty"`
}

// Order is an exception to when a teardown destroys a resource.
type Order string

const (
	// OrderUsual is no exception: what is in the cluster goes in the release, and the rest in the destroy.
	OrderUsual Order = ""
	// OrderEarly is for a resource outside the cluster that depends on one inside it.
	OrderEarly Order = "early"
	// OrderLast is for a resource inside a cluster that nodes depend on.
	OrderLast Order = "last"
	// OrderFirst is for a resource in a service, where the load balancers or Karpenter's machines go before the release.
	OrderFirst Order = "first"
	// OrderStorage is for what a storage driver may need, until the volumes are unmounted and deleted.
	OrderStorage Order = "storage"
)

// BeforeDrain reports whether a teardown destroys the resource in the release, while the cluster still works.
func (c Change) BeforeDrain() bool {
	return c.Order == OrderEarly || c.Order == OrderUsual && c.InCluster
}

// DueBy reports whether the resource is to be gone after that part of the release: OrderFirst, OrderUsual or OrderStorage.
func (c Change) DueBy(part Order) bool {
	return c.Order == OrderFirst || c.BeforeDrain() && part != OrderFirst || c.Order == OrderStorage && part == OrderStorage
}

// ProviderConfiguration names the configuration that looks for the object. Each may look in another region or account.
func (c Change) ProviderConfiguration() string { return cmp.Or(c.Provider, ProviderOf(c.Address)) }

// Action is a change's verb, as Terraform's plan names it.
type Action string

// The actions that have one name. A replacement is "delete-create" or "create-delete".
const (
	ActionCreate Action = "create"
	ActionUpdate Action = "update"
	ActionDelete Action = "delete"
	// ActionImport, ActionMove and ActionOutput change only the state.
	ActionImport Action = "import"
	ActionMove   Action = "move"
	ActionOutput Action = "output"
)

// Removes reports whether the object is deleted or replaced. One that is forgotten lives on.
func (a Action) Removes() bool { return a.includes(ActionDelete) }

// Creates reports whether an object is made, be it new or a replacement.
func (a Action) Creates() bool { return a.includes(ActionCreate) }

func (a Action) includes(verb Action) bool {
	return slices.Contains(strings.Split(string(a), "-"), string(verb))
}

// Machine is a resource that is a host.
type Machine struct {
	Address string `json:"address"`
	Name    string `json:"name,omitempty"`
	// IDs are its id and UUID, one of which a Node's provider id would end in.
	IDs []string `json:"ids,omitempty"`
	// Addresses are its IP addresses and DNS names.
	Addresses []string `json:"addresses,omitempty"`
}

// ClusterResource is a resource that is a Kubernetes cluster.
type ClusterResource struct {
	Address string `json:"address"`
	// RancherID is its id in Rancher, if Rancher manages it.
	RancherID string `json:"rancherID,omitempty"`
	// Platform is set for a cluster without SSH, and only then is the rest. Servers are the hosts of its API server.
	Platform Platform `json:"platform,omitempty"`
	CAs      CAs      `json:"cas,omitempty"`
	Servers  []string `json:"servers,omitempty"`
	// Protected is set when its provider would refuse to destroy it.
	Protected bool `json:"protected,omitempty"`
}

// Holder is a resource that an apply takes away, and that could be a machine of a type that Sundown does not know.
type Holder struct {
	Address string `json:"address"`
	// IDs are digests of its own id and UUID, and Holds of every address, name and id in it.
	IDs   []string `json:"ids,omitempty"`
	Holds []string `json:"holds,omitempty"`
}

// DigestOf stands for an address, a name or an id in the facts, which must hold no attribute's value.
func DigestOf(text string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(canonical.Host(text))))
}

// ProviderOf returns the first word of a resource's type.
func ProviderOf(resource string) string {
	a, _ := address.Parse(resource) // it comes from a state
	provider, _, _ := strings.Cut(a.Resource.Name, "_")
	return provider
}
