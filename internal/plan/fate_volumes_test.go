package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func (f *Findings) claims(volumes ...facts.ClaimedVolume) {
	for _, v := range volumes {
		v.Provisioned = true
		f.Kubernetes.Facts.Outside.AddClaimed(v)
		f.Kubernetes.Facts.Outside.Volumes.Add(spec.External{Name: v.Name, Reason: "not asked for"})
	}
}

func withClaims(role facts.ResourceRole) Findings {
	f := healthy(1)
	f.claims(facts.ClaimedVolume{Name: "plain", Claim: "shop/plain", Reclaimable: true},
		facts.ClaimedVolume{Name: "chart", Claim: "shop/chart", Reclaimable: true, Release: "shop/web"},
		facts.ClaimedVolume{Name: "owned", Claim: "shop/owned", Reclaimable: true, Owned: true},
		facts.ClaimedVolume{Name: "retained", Claim: "shop/retained", Driver: facts.LonghornDriver},
		facts.ClaimedVolume{Name: "bystander", Claim: "blog/plain", Reclaimable: true, Owned: true, Release: "blog/web"})
	f.installs("helm_release.it", role)
	return f
}

// taken names the lost volumes, with a question mark after those that only may be.
func taken(t *testing.T, p Plan, run Progress) string {
	before := spec.Externals(p.Outside.Volumes)
	after, lost, total := p.SplitTaken(before, run)
	assert.Equal(t, before.KeptTotal, after.KeptTotal+total)
	var names []string
	for _, v := range lost {
		assert.NotContains(t, after.Kept, spec.External{Name: v.Name, Reason: "not asked for"})
		names = append(names, v.Name+when(strings.HasPrefix(v.Reason, "may be lost"), "?"))
	}
	return strings.Join(names, " ")
}

func TestAnEphemeralVolumeIsNotKeptOnceItsPodMayBeEvicted(t *testing.T) {
	f := withClaims(facts.ResourceRole{})
	digest := accepted(t, f).Digest("/")
	f.claims(facts.ClaimedVolume{Name: "scratch", Claim: "shop/web-scratch", Reclaimable: true, Owned: true, Ephemeral: true})
	p := accepted(t, f)
	assert.Equal(t, "scratch?", taken(t, p, Progress{}))
	assert.Equal(t, digest, p.Digest("/"))
	assert.Empty(t, taken(t, p, Progress{Cancelled: true}))
	p.RecordAttempt(spec.StepDrain)
	assert.Equal(t, "scratch?", taken(t, p, Progress{Cancelled: true}))
	skipping(&f, "drain")
	assert.Empty(t, taken(t, accepted(t, f), Progress{}))
}

func TestVolumesAreLostWithWhatDeletesTheirClaimsOrTheirDriver(t *testing.T) {
	for want, role := range map[string]facts.ResourceRole{
		"plain chart owned":               {Takes: facts.Takes{Namespace: "shop"}},
		"plain":                           {Takes: facts.Takes{Claim: "shop/plain"}},
		"chart owned?":                    {Takes: facts.Takes{Release: "shop/web", OwnerIn: "shop"}},
		"plain? chart? owned?":            {Takes: facts.Takes{AnyIn: "shop"}},
		"plain? chart? owned? bystander?": {Takes: facts.Takes{AnyIn: facts.AnyNamespace}},
		"retained":                        {Takes: facts.Takes{Driver: facts.LonghornDriver}, UninstallJob: true},
		"retained?":                       {Takes: facts.Takes{Driver: facts.LonghornDriver}},
		"":                                {Takes: facts.Takes{Release: "other/web", OwnerIn: "other"}},
	} {
		p := accepted(t, withClaims(role))
		assert.Equal(t, want, taken(t, p, Progress{}))
		assert.Empty(t, taken(t, p, Progress{Cancelled: true}))
		assert.Empty(t, taken(t, p.Keeping([]string{"helm_release.it"}), Progress{}))
		p.RecordAttempt(spec.StepRelease)
		p.Terraform.Changes[len(p.Terraform.Changes)-1].Status = facts.ChangeDestroyed
		assert.Equal(t, want, taken(t, p, Progress{Cancelled: true}))
	}
}

func TestAVolumeMayOutliveItsClaimIfItsDriverGoesInTheSameStep(t *testing.T) {
	f := withClaims(facts.ResourceRole{Takes: facts.Takes{Claim: "shop/plain"}})
	f.Kubernetes.Facts.Outside.Storage.Drivers = []string{"csi"}
	f.installs("helm_release.csi", facts.ResourceRole{Namespaces: []string{"csi"}, EndsPodsIn: "csi"})
	assert.Equal(t, "plain?", taken(t, accepted(t, f), Progress{}))
	f.Kubernetes.Facts.Outside.Storage.Users = []string{"shop"}
	assert.Equal(t, "plain", taken(t, accepted(t, f), Progress{}), "the driver waits for the drain")
}

func TestAnApprovalCoversEachVolumeThatTerraformTakesAlong(t *testing.T) {
	with := func(more int, namespace string) Plan {
		f := withClaims(facts.ResourceRole{Takes: facts.Takes{Namespace: "shop"}})
		for i := range more {
			f.claims(facts.ClaimedVolume{Name: fmt.Sprint("new-", i), Claim: fmt.Sprint(namespace, "/", i), Reclaimable: true})
		}
		return accepted(t, f)
	}
	problems := with(1, "shop").Unapproved(with(0, ""))
	require.Equal(t, "plan-changed", codes(problems))
	assert.Contains(t, problems[0].Message, "lose the volume new-0")
	assert.Empty(t, with(1, "blog").Unapproved(with(0, "")))

	many := with(5001, "shop")
	assert.Less(t, len(many.Outside.ClaimedVolumes), 1010)
	assert.NotEmpty(t, many.Unapproved(with(5000, "shop")))
	left, _, total := many.SplitTaken(spec.Externals(many.Outside.Volumes), Progress{})
	assert.Equal(t, []int{2, 5004}, []int{left.KeptTotal, total})
}

func TestAVolumeThatTheReclaimDeletesIsRemovedAndNotLost(t *testing.T) {
	p := accepted(t, withClaims(facts.ResourceRole{Takes: facts.Takes{Claim: "shop/plain"}}))
	reclaimed := spec.Externals{Removed: []spec.External{{Name: "plain"}}, RemovedTotal: 1}
	after, lost, _ := p.SplitTaken(reclaimed, Progress{})
	assert.Equal(t, reclaimed, after)
	assert.Empty(t, lost)
}
