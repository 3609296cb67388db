package state

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
)

func manifest(name, apiVersion, kind, rest string) string {
	return `kubernetes_manifest.` + name + ` {"manifest":{"apiVersion":"` + apiVersion + `","kind":"` + kind + `",` + rest + `}}`
}

const cascading = `"metadata":{"name":"app","namespace":"argocd","finalizers":["resources-finalizer.argocd.argoproj.io"]}`

func TestWhatGoesWithAResource(t *testing.T) {
	type (
		role  = facts.ResourceRole
		takes = facts.Takes
	)
	installs := func(name, namespace string, with takes) role {
		return role{Installs: facts.Installation{Name: name, Namespace: namespace}, EndsPodsIn: namespace, Takes: with}
	}
	const argo, ebs = "argoproj.io/v1alpha1", `"spec":{"source":{"chart":"ebs"},"destination":{"namespace":"csi"}}`
	want := map[string]role{
		`kubernetes_secret.db {"metadata":[{"name":"db","namespace":"shop"}]}`:                     {},
		`kubernetes_namespace.shop {"metadata":[{"name":"shop"}]}`:                                 {EndsPodsIn: "shop", Takes: takes{Namespace: "shop"}},
		`kubernetes_persistent_volume_claim_v1.db {"metadata":[{"name":"db","namespace":"shop"}]}`: {Takes: takes{Claim: "shop/db"}},
		`kubectl_manifest.db {"yaml_body":"kind: PersistentVolumeClaim\nmetadata: {name: db}"}`:    {Takes: takes{Claim: "default/db"}},
		`kubernetes_stateful_set_v1.db {"metadata":[{"name":"db","namespace":"shop"}]}`:            {EndsPodsIn: "shop", Takes: takes{OwnerIn: "shop"}},
		`helm_release.web {"name":"web","namespace":"shop"}`:                                       {EndsPodsIn: "shop", Takes: takes{Release: "shop/web", OwnerIn: "shop"}},
	}
	want[`helm_release.lh {"name":"lh","namespace":"lh","chart":"longhorn"}`] =
		role{EndsPodsIn: "lh", Takes: takes{Release: "lh/lh", OwnerIn: "lh", Driver: facts.LonghornDriver}}
	want[manifest("pg", "postgresql.cnpg.io/v1", "Cluster", `"metadata":{"namespace":"shop"}`)] = role{Takes: takes{OwnerIn: "shop"}}
	want[manifest("argo", argo, "Application", cascading+","+ebs)] = installs("ebs", "csi", takes{AnyIn: "csi"})
	want[manifest("orphans", argo, "Application", `"metadata":{"namespace":"argocd"},`+ebs)] = role{Takes: takes{OwnerIn: "argocd"}}
	want[`argocd_application.all helm_release.web {"cascade":true,"metadata":[{"name":"all"}],"spec":[{"destination":[{"namespace":"argocd"}]}]}`] =
		installs("all", "argocd", takes{AnyIn: facts.AnyNamespace})
	want[manifest("flux", "helm.toolkit.fluxcd.io/v2", "HelmRelease", `"metadata":{"name":"a"},"spec":{"targetNamespace":"csi","chart":{"spec":{"chart":"ebs"}}}`)] =
		installs("ebs", "csi", takes{Release: "csi/csi-a", OwnerIn: "csi"})
	want[manifest("folder", "kustomize.toolkit.fluxcd.io/v1", "Kustomization", `"metadata":{"name":"apps"},"spec":{"prune":true}`)] =
		installs("apps", "", takes{AnyIn: facts.AnyNamespace})
	want[manifest("rke2", "helm.cattle.io/v1", "HelmChart", `"metadata":{"name":"a","namespace":"kube-system"},"spec":{"targetNamespace":"lh","chart":"repo/longhorn"}`)] =
		installs("longhorn", "lh", takes{Release: "lh/a", OwnerIn: "lh", Driver: facts.LonghornDriver})

	roles := Select(Scope{Scope: address.Scope{All: true}}, stateOf(t, slices.Collect(maps.Keys(want))...)).Roles()
	for line, effects := range want {
		got := roles[Key{Address: strings.Fields(line)[0]}]
		assert.Equal(t, effects, role{EndsPodsIn: got.EndsPodsIn, Installs: got.Installs, Takes: got.Takes}, line)
	}
}

func TestACustomResourceDoesNotWaitForADrainThatEvictsItsOperator(t *testing.T) {
	const all = "kubernetes_manifest.app kubernetes_manifest.issuer kubernetes_manifest.ceph kubernetes_manifest.flux"
	roles := Select(Scope{Scope: address.Scope{All: true}}, stateOf(t,
		manifest("app", "argoproj.io/v1alpha1", "Application", cascading),
		manifest("issuer", "cert-manager.io/v1", "Issuer", `"metadata":{"namespace":"kube-system"}`),
		manifest("ceph", "ceph.rook.io/v1", "CephCluster", `"metadata":{"namespace":"rook-ceph"}`),
		manifest("flux", "helm.toolkit.fluxcd.io/v2", "HelmRelease", `"metadata":{"name":"rook-ceph","namespace":"rook-ceph"}`),
		`kubernetes_cluster_role.r `+all+` {}`, `helm_release.pools `+all+` {"namespace":"rook-ceph"}`)).Roles()
	for name, want := range map[string]string{"app": "", "issuer": "", "ceph": "rook-ceph", "flux": ""} {
		assert.Equal(t, want, strings.Join(roles[Key{Address: "kubernetes_manifest." + name}].Namespaces, " "), name)
	}
}
