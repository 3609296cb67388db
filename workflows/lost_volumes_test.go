package workflows

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/spec"
)

// withShop has Terraform destroy the namespace shop, and leave blog. Each has a volume.
func withShop(t *testing.T) *world {
	w, namespace := newWorld(t, 1), deletion("kubernetes_namespace.shop")
	namespace.InCluster, namespace.Takes.Namespace = true, "shop"
	w.state.Changes = append(w.state.Changes, namespace)
	var outside facts.Outside
	for _, name := range []string{"blog", "shop"} {
		outside.Volumes.Add(spec.External{Name: "pv-" + name})
		outside.AddClaimed(facts.ClaimedVolume{Name: "pv-" + name, Claim: name + "/db", Provisioned: true, Reclaimable: true})
	}
	w.answers["InspectOutside"] = func(context.Context, asked) (any, error) { return finding(outside), nil }
	return w
}

func assertShopIsLost(t *testing.T, r spec.Report, reason string) {
	t.Helper()
	assert.Equal(t, []spec.External{{Name: "pv-shop", Reason: reason}}, r.Outside.LostVolumes)
	assert.Equal(t, []string{"pv-blog"}, lists.Map(r.Outside.Volumes.Kept, func(e spec.External) string { return e.Name }))
	assert.Equal(t, []int{1, 1}, []int{r.Outside.LostVolumesTotal, r.Outside.Volumes.KeptTotal})
}

func TestAVolumeThatGoesWithItsNamespaceIsLostBeforeAndAfterTheApproval(t *testing.T) {
	planned, done := withShop(t).run(Teardown, spec.Request{DryRun: true}), withShop(t).run(Teardown, yes)
	require.Equal(t, spec.StatusDone, done.Status, done.Problems)
	for _, r := range []spec.Report{planned, done} {
		assertShopIsLost(t, r, "goes with kubernetes_namespace.shop, which Terraform destroys")
	}
	assert.Contains(t, report.ForRun("Teardown", done).Text, "Data was lost on up to 1 volume.")
}

func TestAVolumeIsKeptOnlyIfTheReleaseNeverBegins(t *testing.T) {
	w := withShop(t)
	w.at(time.Minute, spec.StatusWaiting, func(spec.Report) { w.env.CancelWorkflow() })
	for _, r := range []spec.Report{w.run(Teardown, spec.Request{}), withShop(t).run(Teardown, spec.Request{Yes: true, Skip: []string{"destroy"}})} {
		assert.Empty(t, r.Outside.LostVolumes)
		assert.Equal(t, 2, r.Outside.Volumes.KeptTotal)
	}

	late := withShop(t)
	late.during("DestroyResources", "", late.env.CancelWorkflow)
	assertShopIsLost(t, late.run(Teardown, yes), "may be lost: Terraform had begun to destroy what it goes with")
}
