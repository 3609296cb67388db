package specdir

import (
	"regexp"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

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
	default:
		return s, nil
	}
	return spec.Spec{}, fault.BadInput(name+" stands for many clusters, so it may not hold "+key, "remove that key, or give the cluster a spec of its own")
}
