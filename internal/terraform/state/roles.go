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
	// homes has what needs running pods to be destroyed, with the namespaces for whose sake it may wait all the same.
	homes := map[*Instance][]string{}
	for _, o := range early {
		byBlock[o.Block], needs[o] = append(byBlock[o.Block], o), map[string]bool{}
		if s.needsPods(o) {
			homes[o] = lists.Filter(o.namespaces(), func(string) bool { return o.isCustom() })
		}
	}
	dependencies := func(o *Instance) (found []*Instance) {
		for _, block := range o.Dependencies {
			found = append(found, lists.Filter(byBlock[block], o.dependsOn)...)
		}
		return found
	}
	for _, o := range lists.Filter(early, (*Instance).InCluster) {
		for _, namespace := range o.namespaces() {
			needs[o][namespace] = true
			for _, d := range dependencies(o) {
				// A custom resource in the namespace of the pods is likely to be for an operator among them.
				if home, fragile := homes[d]; !fragile || slices.Contains(home, namespace) {
					needs[d][namespace] = true
				}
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

// needsPods reports whether o may not be destroyed after the drain: it lives in a service, has a Job to run, or has an operator to wait for.
func (s Selection) needsPods(o *Instance) bool {
	return s.inService[o.Key] || o.hasUninstallJob() || o.isCustom()
}

// grantsFor returns those of o's dependencies that it may give rights in a cloud: a role at its own
// provider or, if it depends on nothing that runs, a service account or a namespace.
func (o *Instance) grantsFor(dependencies []*Instance) []*Instance {
	runs := slices.ContainsFunc(dependencies, func(d *Instance) bool { return d.InCluster() && !dataOnly.MatchString(d.Type) })
	return lists.Filter(dependencies, func(d *Instance) bool { return !runs || d.provider() == o.provider() })
}

// namespaces returns those whose pods may need o, which is in the cluster.
func (o *Instance) namespaces() []string {
	if installed, _ := o.installation(); installed != (facts.Installation{}) {
		return nil // it cannot wait, wherever it is: the drain evicts its operator
	}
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

// AheadOfDependents returns the part of the selection that stays in the release even if what depends on it waits for the drain.
// It leaves out what InServices has.
func (s Selection) AheadOfDependents() Selection {
	early := s.BeforeDrain().ToDestroy()
	users := dependentsByBlock(lists.Filter(early, (*Instance).InCluster))
	s.early = KeySet(lists.Filter(early, func(o *Instance) bool {
		return slices.ContainsFunc(users[o.Block], func(user *Instance) bool { return user.dependsOn(o) }) && s.needsPods(o) && !s.goesFirst(o)
	}))
	return s.BeforeDrain()
}
