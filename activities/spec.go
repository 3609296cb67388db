package activities

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sundown/sundown/spec"
)

// Resolved is a request's spec.
type Resolved struct {
	Spec spec.Spec `json:"spec"`
	// Notifies is set on a worker that has a webhook. It travels through history, since a replay may run on one that has none.
	Notifies bool `json:"notifies,omitempty"`
}

// ResolveSpec reads the request's spec, as far as the worker's policy allows.
func (a *Activities) ResolveSpec(ctx context.Context, request spec.Request) (Resolved, error) {
	s, err := a.resolve(request)
	if _, named := errors.AsType[spec.Problem](err); err != nil && !named {
		err = badInput(err.Error(), "")
	}
	return Resolved{Spec: s, Notifies: a.Webhook != nil}, classify(ctx, err)
}

func (a *Activities) resolve(request spec.Request) (spec.Spec, error) {
	switch inline := len(request.Spec) > 0; {
	case inline == (request.Cluster != ""), inline && request.File != "":
		return spec.Spec{}, badInput("the input needs either spec or cluster", `write, say, {"cluster": "staging"}`)
	case request.Template != "":
		return a.fromTemplate(request.Template, request.Cluster)
	case !inline && request.File == "":
		return a.loadNamed(request.Cluster)
	case !a.AllowInline:
		return spec.Spec{}, badInput("this worker runs only the specs in its own folder",
			"name one with --cluster, or start the worker with --allow-inline")
	case request.File != "":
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
		err = badInput(fmt.Sprintf("%s describes the cluster %q, not %q", path, s.Name, name), "give each cluster a file of its own")
	}
	return s, err
}

var specExtensions = []string{".yaml", ".yml", ".json"}

// loadNamed reads NAME.yaml in the spec folder.
func (a *Activities) loadNamed(name string) (spec.Spec, error) {
	if err := spec.ValidateName(name); err != nil {
		return spec.Spec{}, err
	}
	s, file, err := a.loadFile(name)
	if err == nil && s.Name != name {
		err = badInput(fmt.Sprintf("%s describes the cluster %q", file, s.Name), "give the file and the cluster the same name")
	}
	return s, err
}

// loadFile reads the one file of that name, whatever its extension, and follows no link out of the folder.
func (a *Activities) loadFile(name string) (s spec.Spec, file string, err error) {
	if a.SpecDir == "" {
		return spec.Spec{}, "", badInput("this worker has no spec folder", "start it with --specs DIR, or send the spec itself")
	}
	root, err := os.OpenRoot(a.SpecDir)
	if err != nil {
		return spec.Spec{}, "", err
	}
	defer root.Close()

	var files []string
	for _, extension := range specExtensions {
		if _, err := root.Stat(name + extension); err == nil {
			files = append(files, name+extension)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return spec.Spec{}, "", err
		}
	}
	switch {
	case len(files) == 0:
		return spec.Spec{}, "", badInput(fmt.Sprintf("the worker has no spec for %q", name), fmt.Sprintf("put %s.yaml into its spec folder", name))
	case len(files) > 1:
		return spec.Spec{}, "", badInput(fmt.Sprintf("the worker has both %s and %s", files[0], files[1]), "remove one of them")
	}
	s, err = spec.Load(filepath.Join(a.SpecDir, files[0]))
	return s, files[0], err
}

func badInput(message, fix string) spec.Problem {
	return spec.Problem{Code: spec.CodeBadInput, Message: message, Fix: fix}
}
