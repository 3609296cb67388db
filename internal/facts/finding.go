// Package facts holds what activities find out and what they are told: the values that travel through a
// workflow's history. None may hold a secret, and no JSON key may change, since stored runs have them.
package facts

import (
	"encoding/json"
	"fmt"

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
