// Package facts holds what activities find out and what they are told: the values that travel through a
// workflow's history. None may hold a secret, and no JSON key may change, since stored runs have them.
package facts

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/sundown/sundown/spec"
)

// Finding is the result of one preflight check: what it found, and what is wrong.
type Finding[T any] struct {
	Facts    T              `json:"facts"`
	Problems []spec.Problem `json:"problems,omitempty"`
}

const (
	// MaxNodes is the largest cluster that a run takes on.
	MaxNodes = 1000
	// MaxPayload is the most that Sundown puts into one of Temporal's payloads, which hold 2 MiB.
	MaxPayload = 1536 << 10
)

// Fits reports whether a value's JSON is at most MaxPayload bytes.
func Fits[T any](value T) bool {
	encoded, err := json.Marshal(value)
	return err == nil && len(encoded) <= MaxPayload
}

// Bounded returns the finding or, if that is too large to reach a workflow, a refusal in its place.
func (f Finding[T]) Bounded() Finding[T] {
	if Fits(f) {
		return f
	}
	return Finding[T]{Problems: []spec.Problem{TooLarge(fmt.Sprintf("preflight found more than the %d KiB of facts that one check may", MaxPayload>>10))}}
}

// TooLarge is the refusal of a cluster that a run cannot hold.
func TooLarge(message string) spec.Problem {
	return spec.Problem{Code: spec.CodeTooLarge, Message: message,
		Fix: fmt.Sprintf("scale the cluster down to %d nodes with the tool that made it, or purge its hosts in several runs", MaxNodes)}
}

// Missing is a name that a user gave, and that matches nothing. It may be a typo, so it proves nothing.
type Missing struct {
	Kind MissingKind `json:"kind"`
	// Name is as it was typed.
	Name string `json:"name"`
	// Message says what was looked for and where. Fix offers the nearest name, and never an override.
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// LooksLikeTypo is set when something has nearly that name.
	LooksLikeTypo bool `json:"looksLikeTypo,omitempty"`
}

// MissingKind is what a name was to stand for.
type MissingKind string

// The kinds of name.
const (
	MissingCluster  MissingKind = "cluster"
	MissingHosts    MissingKind = "hosts"
	MissingMachines MissingKind = "machines"
	// MissingState is a Terraform state that is absent, empty or was never written.
	MissingState        MissingKind = "state"
	MissingWorkspace    MissingKind = "workspace"
	MissingTarget       MissingKind = "target"
	MissingHookResource MissingKind = "hook-resource"
)

// MaxFailures is how many failures of one step are kept.
const MaxFailures = 20

// Failures counts the attempts that failed or were cut off, and has the first and the latest of them.
type Failures struct {
	Total  int            `json:"total"`
	Sample []spec.Failure `json:"sample,omitempty"`
}

// Plus adds later failures, and keeps at most so many.
func (f Failures) Plus(later Failures, most int) Failures {
	all := slices.Concat(f.Sample, later.Sample)
	if over := len(all) - most; over > 0 {
		all = slices.Delete(all, most/2, most/2+over)
	}
	return Failures{Total: f.Total + later.Total, Sample: all}
}

// HookContext is what a hook is told. It reaches the hook as variables, and never as shell text.
type HookContext struct {
	Cluster  string `json:"cluster"`
	Node     string `json:"node,omitempty"`
	Address  string `json:"address,omitempty"`
	Resource string `json:"resource,omitempty"`
}

// NotifyTimeout bounds one attempt to post a notification.
const NotifyTimeout = 10 * time.Second
