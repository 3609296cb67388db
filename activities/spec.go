package activities

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/signers"
	"github.com/sundown/sundown/internal/specdir"
	"github.com/sundown/sundown/internal/version"
	"github.com/sundown/sundown/spec"
)

// Resolved is a request's spec.
type Resolved struct {
	Spec spec.Spec `json:"spec"`
	// Notifies is set on a worker that has a webhook. It travels through history, since a replay may run on one that has none.
	Notifies bool `json:"notifies,omitempty"`
	// Version is the worker's.
	Version string `json:"version,omitempty"`
	// Signers are those in the file that the spec's approval names.
	Signers []facts.Signer `json:"signers,omitempty"`
	// Dir is the spec's folder.
	Dir string `json:"dir,omitempty"`
}

// ResolveSpec reads the request's spec, as far as the worker's policy allows.
func (a *Activities) ResolveSpec(ctx context.Context, request spec.Request) (Resolved, error) {
	s, err := a.resolve(request)
	if _, named := errors.AsType[spec.Problem](err); err != nil && !named {
		err = fault.BadInput(err.Error(), "")
	}
	resolved := Resolved{Spec: s, Notifies: a.Webhook != nil, Version: version.String(), Dir: filepath.Dir(request.File)}
	if err == nil && request.File == "" {
		resolved.Dir, err = filepath.Abs(a.SpecDir)
	}
	if err == nil && s.Approval != nil {
		resolved.Signers, err = signers.Read(*s.Approval, time.Now())
	}
	return resolved, classify(ctx, err, Progress{})
}

func (a *Activities) resolve(request spec.Request) (spec.Spec, error) {
	switch inline := len(request.Spec) > 0; {
	case inline == (request.Cluster != ""):
		return spec.Spec{}, fault.BadInput("the input needs either spec or cluster", `write, say, {"cluster": "staging"}`)
	case request.Template != "":
		return specdir.Dir(a.SpecDir).FromTemplate(request.Template, request.Cluster)
	case !inline && request.File == "":
		return specdir.Dir(a.SpecDir).Load(request.Cluster)
	case !a.AllowInline:
		return spec.Spec{}, fault.BadInput("this worker runs only the specs in its own folder",
			"name one with --cluster, or start the worker with --allow-inline")
	case !inline:
		return loadAt(request.File, request.Cluster)
	}
	dir, err := filepath.Abs(a.SpecDir)
	if err != nil {
		return spec.Spec{}, err
	}
	return spec.Parse(request.Spec, "spec", dir)
}

// loadAt reads a file that must still describe the named cluster: it may have been reused for another since.
func loadAt(path, name string) (spec.Spec, error) {
	s, err := spec.Load(path)
	if err == nil && s.Name != name {
		err = fault.BadInput(fmt.Sprintf("%s describes the cluster %q, not %q", path, s.Name, name), "give each cluster a file of its own")
	}
	return s, err
}
