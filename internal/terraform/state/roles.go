package state

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// installerType matches the resources that may themselves install a controller, through a service or an API server.
var installerType = regexp.MustCompile(`^(argocd|flux|kustomization|carvel|rancher2)_`)

// chartsWithUninstallJob have a pre-delete hook. A state does not record a release's hooks.
var chartsWithUninstallJob = []string{"longhorn", "kyverno"}

func (o *Instance) hasUninstallJob() bool {
	return o.hasChart(chartsWithUninstallJob...) && o.Attributes["disable_webhooks"] != true
}

func (o *Instance) hasChart(names ...string) bool {
	named := func(chart string) bool { return slices.Contains(names, path.Base(chart)) }
	return o.Type == "helm_release" && slices.ContainsFunc(o.Attributes.all("chart", "metadata.chart"), named)
}

// Roles says, of what goes before the drain, which pods may need it and which it needs. A state does not
// say which resources make up a controller, so all that is in its namespace counts, with what that depends on.
func (s Selection) Roles() map[Key]facts.ResourceRole {
	early := lists.Filter(s.State.Instances, func(o *Instance) bool { return s.early[o.Key] && s.selects(o) })
	byBlock, needs := map[string][]*Instance{}, map[*Instance]map[string]bool{}
	for _, o := range early {
		byBlock[o.Block], needs[o] = append(byBlock[o.Block], o), map[string]bool{}
	}
	dependencies := func(o *Instance) (found []*Instance) {
		for _, block := range o.Dependencies {
			found = append(found, lists.Filter(byBlock[block], o.dependsOn)...)
		}
		return found
	}
	for _, o := range lists.Filter(early, (*Instance).InCluster) {
		// What lives in a service, or has a Job to run, could not be destroyed after the drain.
		needed := lists.Filter(dependencies(o), func(d *Instance) bool { return !s.inService[d.Key] && !d.hasUninstallJob() })
		for _, namespace := range o.namespaces() {
			for _, d := range append(needed, o) {
				needs[d][namespace] = true
			}
		}
	}
	roles := map[Key]facts.ResourceRole{}
	for _, o := range early {
		lenders := []*Instance{o}
		if !o.InCluster() && !s.inService[o.Key] {
			lenders = append(lenders, o.grantsFor(dependencies(o))...)
		}
		role := o.effects()
		role.InService, role.UninstallJob = s.goesFirst(o), o.hasUninstallJob()
		for _, lender := range lenders {
			for namespace := range needs[lender] {
				role.Namespaces = append(role.Namespaces, namespace)
			}
		}
		role.Namespaces = slices.Compact(slices.Sorted(slices.Values(role.Namespaces)))
		roles[o.Key] = role
	}
	return roles
}

// grantsFor returns those of o's dependencies that it may give rights in a cloud: a role at its own
// provider or, if it depends on nothing that runs, a service account or a namespace.
func (o *Instance) grantsFor(dependencies []*Instance) []*Instance {
	runs := slices.ContainsFunc(dependencies, func(d *Instance) bool { return d.InCluster() && !dataOnly.MatchString(d.Type) })
	return lists.Filter(dependencies, func(d *Instance) bool { return !runs || d.provider() == o.provider() })
}

// namespaces returns those whose pods may need o, which is in the cluster.
func (o *Instance) namespaces() []string {
	object := o.object()
	custom := o.isCustom()
	switch strings.ToLower(object.First("kind")) {
	case "namespace":
		return object.all("metadata.name")
	case "clusterrole", "csidriver", "storageclass", "priorityclass", "customresourcedefinition":
		return []string{facts.SystemNamespace}
	}
	found := lists.Distinct(append(o.Attributes.all("namespace"), object.all("metadata.namespace", "subject.namespace", "subjects.namespace")...)...)
	// Such an object is mostly for an operator elsewhere, which the drain evicts, and which has to remove its finalizer.
	return lists.Filter(found, func(namespace string) bool { return !custom || namespace != facts.SystemNamespace })
}

func (o *Instance) isCustom() bool {
	group, _, grouped := strings.Cut(o.object().First("apiVersion"), "/")
	return grouped && strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
}

var typeVersion = regexp.MustCompile(`_v\d\w*$`)

// object returns o as a manifest. A typed resource's attributes are much like one, but for its kind.
func (o *Instance) object() Attributes {
	if manifest, ok := o.Attributes["manifest"].(map[string]any); ok {
		return manifest
	}
	var manifest map[string]any
	if yaml.Unmarshal([]byte(o.Attributes.First("yaml_body")), &manifest) == nil && manifest != nil {
		return manifest
	}
	kind := strings.ReplaceAll(strings.TrimPrefix(typeVersion.ReplaceAllString(o.Type, ""), "kubernetes_"), "_", "")
	return Attributes{"kind": kind, "metadata": o.Attributes["metadata"], "subject": o.Attributes["subject"]}
}

func (s Selection) goesFirst(o *Instance) bool {
	return s.early[o.Key] && s.inService[o.Key] && !installerType.MatchString(o.Type)
}

// InServices returns the part of the selection that has to go before the cluster's load balancers do.
func (s Selection) InServices() Selection {
	s.early = KeySet(lists.Filter(s.State.Instances, s.goesFirst))
	return s.BeforeDrain()
}
