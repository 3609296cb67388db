package fakerancher

import (
	"net/http"
	"slices"
)

// Faults are the ways in which the server misbehaves. The zero value is a
// healthy server seen by an administrator.
type Faults struct {
	// HoldDelete keeps every deleted cluster in the state "removing".
	HoldDelete bool
	// Linger keeps one record of a deleted cluster, with a finalizer, while the others go.
	Linger Record

	// Unauthorized answers 401 to everything, as after the token expired.
	Unauthorized bool
	// Forbidden answers 403 to everything.
	Forbidden bool
	// ForbiddenByID answers 403 for a single cluster, although lists still show it.
	ForbiddenByID bool
	// ForbiddenWhenGone makes the token that of a cluster's owner: it cannot see
	// "local", and gets 403 instead of 404 for a cluster that is gone. It has a right to machines only while there is one.
	ForbiddenWhenGone bool
	// Withdrawn hides every cluster from lists and answers 403 for it, although it exists.
	Withdrawn bool
	// NoRemoveLink takes away the right to delete, and with it links.remove.
	NoRemoveLink bool

	// KubeconfigFails answers 500 to generateKubeconfig.
	KubeconfigFails bool
	// NoV1Types answers an empty 404 under /v1, as while a server is loading its schemas.
	NoV1Types bool
	// LocalAPI is the status with which the API server of Rancher's own cluster fails.
	LocalAPI int
	// IgnoreFilters lists everything whatever the filter, as a misspelt one always does.
	IgnoreFilters bool
	// PageSize cuts lists into pages of at most this many items.
	PageSize int
}

// Record is one of the objects that make up a cluster in Rancher.
type Record string

// The records of a cluster.
const (
	Management   Record = "management"
	Provisioning Record = "provisioning"
	Machines     Record = "machines"
)

// The finalizers that a removing record shows.
const (
	ManagementFinalizer   = "controller.cattle.io/cluster-agent-controller-cleanup"
	ProvisioningFinalizer = "wrangler.cattle.io/provisioning-cluster-remove"
	MachineFinalizer      = "machine.cluster.x-k8s.io"
)

// SetFaults replaces all faults at once. SetFaults(Faults{}) releases a held delete.
func (s *Server) SetFaults(faults Faults) {
	s.settle() // or a new hold would catch a delete that should have finished already
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

// Failure is an answer from a server, or a load balancer, in passing trouble.
type Failure struct {
	Status int
	// HTML makes the body a web page instead of one of Rancher's errors.
	HTML bool
}

// Common failures.
var (
	Unavailable = Failure{Status: http.StatusServiceUnavailable}
	Throttled   = Failure{Status: http.StatusTooManyRequests}
	BadGateway  = Failure{Status: http.StatusBadGateway, HTML: true}
	// NoBackend is an ingress controller's answer while it has no route to Rancher.
	NoBackend = Failure{Status: http.StatusNotFound, HTML: true}
)

// FailNext queues n failures, one for each coming request. Requests through the proxy take none.
func (s *Server) FailNext(n int, failure Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, slices.Repeat([]Failure{failure}, n)...)
}

// FailuresLeft returns how many queued failures no request has met yet.
func (s *Server) FailuresLeft() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.failures)
}

func (f Failure) answer() answer {
	if f.HTML {
		return answer{f.Status, "<html><body><h1>" + http.StatusText(f.Status) + "</h1></body></html>"}
	}
	return refuse(f.Status)
}
