package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// withSnapshot is withRoles, with a snapshot of 100 bytes and a volume on n1, and room for the snapshot.
func withSnapshot(hooks ...spec.Hook) Findings {
	f := withRoles(hooks...)
	f.Spec.Rescue, f.RescueDir.Facts.Free = &spec.Rescue{Dir: "/backups"}, 100
	folder := spec.Item{Kind: spec.ItemPath, Name: "/opt/rke/etcd-snapshots"}
	host := &f.Nodes[1].Scan.Facts
	host.Data = &facts.HostData{All: facts.Data{Items: facts.Items{Total: 2, Sample: []spec.Item{folder, {Kind: spec.ItemVolume, Name: "archive"}}}}}
	host.Backups.Facts = facts.Backups{Found: facts.Items{Total: 1, Sample: []spec.Item{folder}}, Files: facts.BackupFiles{Items: facts.Items{Total: 1}, HasSnapshot: true}, Bytes: 100}
	return f
}

func TestWhatIsRescuedIsNotLost(t *testing.T) {
	f := withSnapshot(spec.Hook{Name: "snapshot", Before: spec.BeforeStart})
	p := accepted(t, f)
	assert.Equal(t, []spec.Step{"snapshot", spec.StepRescue, spec.StepCordon}, p.Steps[:3])
	assert.Equal(t, 1, p.Fates(Progress{})[1].Lost.Total)

	skipping(&f, "sundown.rescue:n1")
	p = accepted(t, f)
	assert.Equal(t, 2, p.Fates(Progress{})[1].Lost.Total)
	assert.Equal(t, 1, p.Fates(Progress{Rescued: map[string]facts.Rescued{"n1": {}}})[1].Lost.Total, "skipped after it was done")
}

func TestOnlyHostsThatLoseTheirBackupsAreRescued(t *testing.T) {
	f := withSnapshot()
	f.Terraform.Facts.Changes = f.Terraform.Facts.Changes[1:2]
	f.Nodes[2].Scan.Facts.Backups.Problems = failing(spec.CodeRescueFailed)
	assert.Equal(t, []string{"n1"}, NodeNames(accepted(t, f).NodesFor(spec.StepRescue)))

	skipping(&f, "destroy")
	p := accepted(t, f)
	assert.NotContains(t, p.Steps, spec.StepRescue)
	assert.Contains(t, p.Notes, "rescue copies nothing: this plan takes the snapshots and tokens of no host")
}

func TestARescueThatCouldNotFinishIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*Findings)
		want string
	}{
		"no room":                      {func(f *Findings) { f.RescueDir.Facts.Free = 99 }, "rescue-failed"},
		"unwritable":                   {func(f *Findings) { f.RescueDir.Problems = failing(spec.CodeRescueFailed) }, "rescue-failed"},
		"unreadable":                   {func(f *Findings) { f.Nodes[2].Scan.Facts.Backups.Problems = failing(spec.CodeRescueFailed) }, "n2 rescue-failed"},
		"only a token":                 {func(f *Findings) { f.Nodes[1].Scan.Facts.Backups.Facts.Files.HasSnapshot = false }, "rescue-failed"},
		"the only snapshot is skipped": {func(f *Findings) { skipping(f, "sundown.rescue:n1") }, "rescue-failed"},
		"not logged in to": {func(f *Findings) {
			for _, i := range []int{2, 3} {
				f.Kubernetes.Facts.Members[i].Owned, f.Nodes[i].Scan = true, facts.Finding[facts.Host]{}
			}
		}, "n2 rescue-failed"},
	} {
		f := withSnapshot()
		c.edit(&f)
		_, problems := Decide(f)
		assert.Equal(t, c.want, codes(problems), name)
		skipping(&f, "sundown.rescue")
		_, problems = Decide(f)
		assert.Empty(t, problems, name)
	}
}

func TestGoingWithoutAnApprovedRescueTakesASkipOrANewApproval(t *testing.T) {
	f := withSnapshot(spec.Hook{Name: "snapshot", Before: spec.BeforeStart})
	f.Nodes[1].Scan.Facts.Data = nil // the hook has yet to make the snapshot
	approved := accepted(t, f)

	f.Spec.Rescue = &spec.Rescue{Dir: "/elsewhere"}
	assert.Equal(t, approved.Digest("/"), accepted(t, f).Digest("/"))
	_, err := approved.Amend(f.Spec, Skips{}, nothingFinished)
	require.NoError(t, err)

	f.Spec.Rescue = nil
	assert.Equal(t, "plan-changed", codes(accepted(t, f).Unapproved(approved)))
	_, err = approved.Amend(f.Spec, Skips{}, nothingFinished)
	require.ErrorContains(t, err, "rescue is gone")
	skipped, err := approved.Amend(f.Spec, Skips{Steps: []Skip{{Step: spec.StepRescue}}}, nothingFinished)
	require.NoError(t, err)
	assert.Len(t, skipped.NodesOf(spec.StepRescue), 4, "on which the skip is recorded")

	f = withSnapshot()
	assert.Contains(t, accepted(t, f).Unapproved(approved)[0].Message, "go without the hook snapshot")
	_, err = approved.Amend(f.Spec, Skips{}, nothingFinished)
	require.ErrorContains(t, err, "the hook snapshot is gone")
	_, err = approved.Amend(f.Spec, Skips{}, func(step spec.Step) bool { return step == "snapshot" })
	assert.NoError(t, err)
}

func TestTheSnapshotIsTakenOnANodeThatIsRescued(t *testing.T) {
	f := withSnapshot(spec.Hook{Name: "snapshot", Before: spec.BeforeStart, Role: spec.RoleEtcd, Once: true})
	assert.Equal(t, []string{"n1"}, NodeNames(accepted(t, f).NodesOf("snapshot")))
	skipping(&f, "sundown.rescue:n1")
	assert.Equal(t, []string{"n2"}, NodeNames(accepted(t, f).NodesOf("snapshot")))
}

func TestOnlyTheLastEtcdHostIsBlamedForAMissingSnapshot(t *testing.T) {
	p := accepted(t, withSnapshot())
	worker, first, last := p.Nodes[0], p.Nodes[1], p.Nodes[2]
	rescued := map[string]facts.Rescued{first.Name: {}}
	assert.Empty(t, p.CheckCopy(first, rescued))

	rescued[last.Name], rescued[worker.Name] = facts.Rescued{}, facts.Rescued{}
	assert.Empty(t, p.CheckCopy(worker, rescued))
	problems := p.CheckCopy(last, rescued)
	require.Equal(t, "rescue-failed", codes(problems))
	assert.Regexp(t, "on this host.*--skip sundown.rescue$", problems[0].Fix)

	rescued[first.Name] = facts.Rescued{Files: facts.BackupFiles{HasSnapshot: true}}
	assert.Empty(t, p.CheckCopy(last, rescued))
}
