// Package activities connects workflows to the outside systems. Each activity
// can be repeated, checks its target first, heartbeats, and classifies its
// error as it returns.
//
// Histories hold the activities' names and the JSON keys of what they take and
// return, so neither may change. Each is an object, and so can gain a key.
package activities

import (
	"context"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/internal/webhook"
)

// Activities holds what a worker's activities share. Every exported method is an activity.
type Activities struct {
	// SSH keeps one connection per node from preflight to verification.
	SSH *ssh.Pool
	// SpecDir holds the specs that a request may name. Empty means none.
	SpecDir string
	// AllowInline accepts a spec in the request, and so lets every caller use
	// the worker's credentials on anything.
	AllowInline bool
	// RemovalsElsewhere is set on a worker whose server is not the one that has the earlier runs.
	RemovalsElsewhere func(ctx context.Context, name string) ([]plan.Removal, error)
	// Webhook takes the notifications. Nil means that none are sent.
	Webhook *webhook.Hook
}

// Outcome is the result of an activity that has only words to return.
type Outcome struct {
	// Detail is the step's line in the report.
	Detail string `json:"detail,omitempty"`
}
