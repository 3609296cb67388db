package state

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
)

// installation returns what Argo CD, Flux or RKE2's Helm controller uninstalls when o is destroyed, if anything.
func (o *Instance) installation() (facts.Installation, facts.Takes) {
	object := o.object()
	group, _, _ := strings.Cut(object.First("apiVersion"), "/")
	settings, _ := object["spec"].(map[string]any)
	name, target := object.First("metadata.name"), object.First("spec.targetNamespace")
	release := func(chart, releaseName string) (facts.Installation, facts.Takes) {
		namespace := cmp.Or(target, object.First("metadata.namespace"), "default")
		return facts.Installation{Name: path.Base(cmp.Or(chart, name)), Namespace: namespace}, facts.Takes{Release: namespace + "/" + releaseName, OwnerIn: namespace}
	}
	cascades := func(finalizer string) bool {
		return strings.HasPrefix(finalizer, "resources-finalizer.argocd.argoproj.io")
	}
	switch kind := object.First("kind") + "." + group; {
	case o.Type == "argocd_application" && o.Attributes["cascade"] != false:
		return application(o.Attributes)
	case kind == "Application.argoproj.io" && slices.ContainsFunc(object.all("metadata.finalizers"), cascades):
		return application(object)
	case settings["suspend"] == true: // Flux then leaves what it installed
	case kind == "Kustomization.kustomize.toolkit.fluxcd.io" && settings["prune"] == true:
		return facts.Installation{Name: name, Namespace: target}, facts.Takes{AnyIn: cmp.Or(target, facts.AnyNamespace)}
	case kind == "HelmRelease.helm.toolkit.fluxcd.io":
		return release(object.First("spec.chart.spec.chart", "spec.chartRef.name"), cmp.Or(object.First("spec.releaseName"), strings.TrimPrefix(target+"-"+name, "-")))
	case kind == "HelmChart.helm.cattle.io":
		return release(object.First("spec.chart"), name)
	}
	return facts.Installation{}, facts.Takes{}
}

// application reads one of Argo CD's. A folder of manifests, unlike a chart, often reaches beyond its destination, as with further applications.
func application(a Attributes) (facts.Installation, facts.Takes) {
	namespace := a.First("spec.destination.namespace")
	if chart := a.First("spec.source.chart", "spec.sources.chart"); chart != "" {
		return facts.Installation{Name: path.Base(chart), Namespace: namespace}, facts.Takes{AnyIn: cmp.Or(namespace, facts.AnyNamespace)}
	}
	return facts.Installation{Name: a.First("metadata.name"), Namespace: namespace}, facts.Takes{AnyIn: facts.AnyNamespace}
}

var workloadKinds = []string{"deployment", "statefulset", "daemonset", "replicaset", "replicationcontroller", "job", "cronjob", "pod"}

// effects says whose pods end when o is destroyed, and what goes with it that volumes depend on.
func (o *Instance) effects() (role facts.ResourceRole) {
	object := o.object()
	kind, name := strings.ToLower(object.First("kind")), object.First("metadata.name")
	namespace := cmp.Or(o.Attributes.First("override_namespace", "namespace"), object.First("metadata.namespace"), "default")
	switch role.Installs, role.Takes = o.installation(); {
	case role.Installs != facts.Installation{}:
		role.EndsPodsIn = role.Installs.Namespace
	case !o.InCluster():
	case o.Type == "helm_release":
		role.EndsPodsIn, role.Takes = namespace, facts.Takes{Release: namespace + "/" + o.Attributes.First("name"), OwnerIn: namespace}
	case o.isCustom():
		role.Takes.OwnerIn = namespace
	case kind == "namespace":
		role.EndsPodsIn, role.Takes.Namespace = name, name
	case kind == "persistentvolumeclaim":
		role.Takes.Claim = namespace + "/" + name
	case slices.Contains(workloadKinds, kind):
		role.EndsPodsIn, role.Takes.OwnerIn = namespace, namespace
	}
	if o.hasChart("longhorn") || role.Installs.Name == "longhorn" || role.Takes.Namespace == facts.LonghornNamespace {
		role.Takes.Driver = facts.LonghornDriver
	}
	return role
}
