// Package specdir reads a worker's folder of specs and templates.
package specdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/expiry"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// Dir is the folder's path. It is empty for a worker that has none.
type Dir string

var extensions = []string{".yaml", ".yml", ".json"}

// Load reads NAME.yaml in the folder.
func (d Dir) Load(name string) (spec.Spec, error) {
	if err := spec.ValidateName(name); err != nil {
		return spec.Spec{}, err
	}
	s, file, err := d.loadFile(name)
	if err == nil && s.Name != name {
		err = fault.BadInput(fmt.Sprintf("%s describes the cluster %q", file, s.Name), "give the file and the cluster the same name")
	}
	return s, err
}

// loadFile reads the one file of that name, whatever its extension, and follows no link out of the folder.
func (d Dir) loadFile(name string) (s spec.Spec, file string, err error) {
	if d == "" {
		return spec.Spec{}, "", fault.BadInput("this worker has no spec folder", "start it with --specs DIR, or send the spec itself")
	}
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return spec.Spec{}, "", err
	}
	defer root.Close()

	var files []string
	for _, extension := range extensions {
		if info, err := root.Stat(name + extension); err == nil && !info.Mode().IsRegular() {
			// Reading a pipe would never end.
			return spec.Spec{}, "", fault.BadInput(name+extension+" is not a regular file", "take it out of the spec folder")
		} else if err == nil {
			files = append(files, name+extension)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return spec.Spec{}, "", err
		}
	}
	switch {
	case len(files) == 0:
		return spec.Spec{}, "", fault.BadInput(fmt.Sprintf("the worker has no spec for %q", name), fmt.Sprintf("put %s.yaml into its spec folder", name))
	case len(files) > 1:
		return spec.Spec{}, "", fault.BadInput(fmt.Sprintf("the worker has both %s and %s", files[0], files[1]), "remove one of them")
	}
	s, err = spec.Load(filepath.Join(string(d), files[0]))
	return s, files[0], err
}

// Sources reads every spec and template. One that is broken carries its error.
func (d Dir) Sources() ([]expiry.Source, error) {
	if d == "" {
		return nil, fault.BadInput("this worker has no spec folder to sweep", "start it with --specs DIR")
	}
	entries, err := os.ReadDir(string(d))
	if err != nil {
		return nil, fault.BadInput("cannot read the spec folder: "+err.Error(), "check the worker's --specs")
	}
	var sources []expiry.Source
	seen := map[string]bool{}
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		name := strings.TrimSuffix(entry.Name(), extension)
		if !slices.Contains(extensions, extension) || strings.HasPrefix(name, ".") || name == "sundown.schema" || seen[name] {
			continue
		}
		seen[name] = true
		source, load := expiry.Source{Name: name, Template: templateName.MatchString(name)}, d.Load
		if source.Template {
			load = d.loadTemplate
		}
		source.Spec, source.Err = load(name)
		sources = append(sources, source)
	}
	return sources, nil
}

// templateName can be no cluster's name, so a template cannot be run as a spec.
var templateName = regexp.MustCompile(`^_template[\w-]*$`)

// FromTemplate makes the spec of a cluster that has none. The run that uses it
// goes on only if a sweep would take that cluster.
func (d Dir) FromTemplate(template, name string) (spec.Spec, error) {
	if err := spec.ValidateName(name); err != nil {
		return spec.Spec{}, err
	}
	s, err := d.loadTemplate(template)
	if err != nil {
		return spec.Spec{}, err
	}
	s.Name, s.Rancher.Cluster = name, name
	// A spec that was written after the run began can still stop it.
	own, _ := d.Load(name) // as a rule there is none
	s.Protect = s.Protect || own.Protect
	return s, nil
}

// loadTemplate refuses whatever belongs to one cluster, since it would be applied to all.
func (d Dir) loadTemplate(name string) (spec.Spec, error) {
	if !templateName.MatchString(name) {
		return spec.Spec{}, fault.BadInput("that is not the name of a template", "write _template for the file _template.yaml")
	}
	s, _, err := d.loadFile(name)
	var key string
	switch {
	case err != nil:
		return spec.Spec{}, err
	case s.Rancher == nil:
		return spec.Spec{}, fault.BadInput(name+" has no rancher section", "name the server whose clusters it is for")
	case len(s.Nodes) > 0:
		key = "nodes"
	case s.NodesFrom != "":
		key = "nodesFrom"
	case s.Terraform != nil:
		key = "terraform"
	case s.Kubernetes != nil:
		key = "kubernetes"
	case s.Rancher.Cluster != s.Name:
		key = "rancher.cluster"
	case !s.Expires.IsZero():
		key = "expires"
	case s.TTL != 0:
		key = "ttl"
	default:
		return s, nil
	}
	return spec.Spec{}, fault.BadInput(name+" stands for many clusters, so it may not hold "+key, "remove that key, or give the cluster a spec of its own")
}
