package plan

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func (f *Findings) installs(address string, role facts.ResourceRole) {
	f.Terraform.Facts.Changes = append(f.Terraform.Facts.Changes, facts.Change{Address: address, Action: facts.ActionDelete, InCluster: true, ResourceRole: role})
}

// withDriver has Terraform's storage driver in the namespace csi, its DNS, and its shop, which mounts a volume.
func withDriver(uninstallJob bool, edits ...func(*Findings)) Findings {
	f := healthy(1)
	f.Kubernetes.Facts.Outside.Storage = facts.Storage{Drivers: []string{"csi"}, System: []string{"kube-system"}, Users: []string{"shop"}}
	f.installs("helm_release.csi", facts.ResourceRole{Namespaces: []string{"csi"}, UninstallJob: uninstallJob})
	f.installs("helm_release.dns", facts.ResourceRole{Namespaces: []string{"kube-system"}})
	f.installs("helm_release.shop", facts.ResourceRole{Namespaces: []string{"shop"}, EndsPodsIn: "shop"})
	for _, edit := range edits {
		edit(&f)
	}
	return f
}

func deletingVolumes(f *Findings) {
	f.Spec.Drain.DeleteVolumes, f.Kubernetes.Facts.Outside.VolumeUIDs = true, []string{"uid"}
	f.Kubernetes.Facts.Outside.Volumes.Add(spec.External{Name: "pv"})
}

func TestAStorageDriverOutlastsTheStepsThatNeedIt(t *testing.T) {
	unmounted := func(f *Findings) { f.Kubernetes.Facts.Outside.Storage.Users = nil }
	hooked := func(f *Findings) { f.Spec.Hooks = []spec.Hook{{Name: "dump", Resource: "helm_release.csi"}} }
	p := accepted(t, withDriver(false, deletingVolumes, unmounted, hooked))
	assert.Equal(t, []spec.Step{"dump", "release", "cordon", "drain", "reclaim", "sundown.storage", "delete", "purge", "verify", "destroy"}, p.Steps)
	assert.Equal(t, []string{"helm_release.csi", "helm_release.dns"}, p.ordered(facts.OrderStorage))

	assert.Contains(t, accepted(t, withDriver(false)).Steps, spec.StepStorage, "the drain has to unmount a volume")
	assert.NotContains(t, accepted(t, withDriver(false, unmounted)).Steps, spec.StepStorage)
	assert.NotContains(t, accepted(t, withDriver(false, func(f *Findings) { skipping(f, "drain") })).Steps, spec.StepStorage)
}

func TestADriverThatCannotWaitIsRefusedOnlyIfItWouldBeMissed(t *testing.T) {
	deleteFirst := func(f *Findings) {
		f.Spec.Order, f.Spec.Kubernetes = spec.OrderDeleteFirst, &spec.Kubernetes{Kubeconfig: "/kubeconfig"}
	}
	for fix, f := range map[string]Findings{
		"--skip reclaim":  withDriver(true, deletingVolumes),
		"take order out":  withDriver(false, deletingVolumes, deleteFirst),
		"volumes in blog": withDriver(true, func(f *Findings) { f.Kubernetes.Facts.Outside.Storage.Users = []string{"blog", "shop"} }),
	} {
		_, problems := Decide(f)
		require.Equal(t, "not-released", codes(problems), fix)
		assert.Contains(t, problems[0].Message, "helm_release.csi")
		assert.Contains(t, problems[0].Fix, fix)
	}
	assert.NotContains(t, accepted(t, withDriver(true)).Steps, spec.StepStorage)
	assert.NotContains(t, accepted(t, withDriver(false, deleteFirst)).Steps, spec.StepStorage)
}

func TestASecretInANamespaceDoesNotStopItsPods(t *testing.T) {
	f := withDriver(true)
	f.Kubernetes.Facts.Outside.Storage.Users = []string{"blog"}
	f.installs("kubernetes_secret.db", facts.ResourceRole{Namespaces: []string{"blog"}})
	_, problems := Decide(f)
	require.Equal(t, "not-released", codes(problems))
	assert.Regexp(t, "volumes in blog.*--skip drain", problems[0].Fix)
	skipping(&f, "drain")
	accepted(t, f)
}

func TestADriverThatAnOperatorUninstallsIsToldFromOtherApplications(t *testing.T) {
	for installed, want := range map[facts.Installation]string{
		{Name: "aws-ebs-csi-driver", Namespace: "kube-system"}: "not-released",
		{Name: "longhorn", Namespace: "longhorn-system"}:       "not-released",
		{Name: "hcloud-csi", Namespace: "kube-system"}:         "not-released",
		{Name: "longhorn"}: "not-released",
		{Name: "piraeus-operator", Namespace: "piraeus-datastore"}:          "not-released",
		{Name: "gcp-compute-persistent-disk-csi-driver"}:                    "not-released",
		{Name: "hcloud-cloud-controller-manager", Namespace: "kube-system"}: "",
		{Name: "longhorn-dashboards", Namespace: "monitoring"}:              "",
		{Name: "aws-load-balancer-controller", Namespace: "kube-system"}:    "",
		{Name: "secrets-store-csi-driver", Namespace: "kube-system"}:        "",
		{Name: "aws-efs-csi-driver", Namespace: "kube-system"}:              "",
		{Name: "websites", Namespace: "kube-system"}:                        "",
	} {
		f := healthy(1)
		f.Kubernetes.Facts.Outside.Storage = facts.Storage{Drivers: []string{"kube-system", "longhorn-system", "piraeus-datastore"}, Users: []string{"shop"}}
		f.Kubernetes.Facts.Outside.VolumeDrivers = []string{"ebs.csi.aws.com", "csi.hetzner.cloud", "linstor.csi.linbit.com", "pd.csi.storage.gke.io", facts.LonghornDriver}
		f.installs("kubernetes_manifest.app", facts.ResourceRole{Installs: installed})
		_, problems := Decide(f)
		assert.Equal(t, want, codes(problems), installed)

		f.installs("helm_release.shop", facts.ResourceRole{EndsPodsIn: "shop"})
		assert.Empty(t, accepted(t, f).ordered(facts.OrderStorage))
		deletingVolumes(&f)
		_, problems = Decide(f)
		assert.Equal(t, want, codes(problems), installed)
	}
}

func TestServicesAreEmptiedWhileTheyCanBeReached(t *testing.T) {
	steps := func(f Findings) []spec.Step {
		f.installs("helm_release.vault", facts.ResourceRole{})
		f.Terraform.Facts.Changes = append(f.Terraform.Facts.Changes,
			facts.Change{Address: "vault_mount.kv", Action: facts.ActionDelete, Order: facts.OrderEarly, ResourceRole: facts.ResourceRole{InService: true}})
		f.Spec.Hooks = []spec.Hook{{Name: "dump", Resource: "vault_mount.kv"}, {Name: "snapshot", Resource: "helm_release.vault"}}
		all := accepted(t, f).Steps
		return all[:slices.Index(all, spec.StepCordon)]
	}
	assert.Equal(t, []spec.Step{"dump", "snapshot", "release"}, steps(onPlatform(facts.GKE)))
	assert.Equal(t, []spec.Step{"dump", "snapshot", "sundown.services", "sundown.karpenter", "release"}, steps(withKarpenter()))
}
