package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

var (
	snapshots = spec.Item{Kind: spec.ItemPath, Name: "/opt/rke/etcd-snapshots", Bytes: 4096, Reason: "etcd snapshots"}
	archive   = spec.Item{Kind: spec.ItemVolume, Name: "archive"}
	residue   = spec.Item{Kind: spec.ItemLink, Name: "cni0", Reason: facts.OutOfScope}
)

func itemsOf(items ...spec.Item) facts.Items { return facts.Items{Total: len(items), Sample: items} }

// holding is a cluster whose first host has this data, and some residue.
func holding(data ...spec.Item) Findings {
	f := healthy(2)
	f.Nodes[0].Scan.Facts.Keep = itemsOf(append(data, residue)...)
	f.Nodes[0].Scan.Facts.Data = &facts.HostData{All: facts.Data{Items: itemsOf(data...)}}
	return f
}

func namesIn(items facts.Items) []string { return lists.Map(items.Sample, itemName) }

func TestDataIsLostWithAMachineThatGoesAndKeptOnOneThatStays(t *testing.T) {
	fate := accepted(t, holding(snapshots)).Fates(Progress{})[0]
	assert.Equal(t, Fate{Lost: facts.Data{Items: itemsOf(spec.Item{
		Kind: spec.ItemPath, Name: snapshots.Name, Bytes: 4096, Reason: "etcd snapshots: goes with the machine, which Terraform destroys",
	})}}, fate)

	untargeted := func(f *Findings) { f.Terraform.Facts.Changes = f.Terraform.Facts.Changes[1:] }
	for why, edit := range map[string]func(*Findings){
		"this run does not use Terraform":   func(f *Findings) { f.Spec.Terraform, f.Terraform.Facts = nil, facts.Terraform{} },
		"the destroy is skipped":            func(f *Findings) { skipping(f, "destroy") },
		"it is not among terraform.targets": untargeted,
		"terraform.keep covers it":          func(f *Findings) { untargeted(f); f.Spec.Terraform.Keep = []string{vm(0)} },
		"no machine in Terraform's state matches the node": func(f *Findings) {
			untargeted(f)
			f.Terraform.Facts.Machines = f.Terraform.Facts.Machines[1:]
		},
	} {
		f := holding(snapshots)
		edit(&f)
		assert.Equal(t, Fate{Kept: itemsOf(snapshots, residue), MachineStays: why}, accepted(t, f).Fates(Progress{})[0])
	}
}

func TestAHostThatWasNotExaminedDoesNotSeemEmpty(t *testing.T) {
	f := healthy(2)
	f.Rancher.Facts.Members = []facts.Member{{Name: "pool-1", Owned: true}}
	lost := accepted(t, f).Fates(Progress{})[2].Lost
	assert.Equal(t, []spec.Item{{Kind: spec.ItemHost, Name: "pool-1", Reason: "not examined: all that it holds goes with the machine, which Rancher deletes"}}, lost.Sample)

	skipping(&f, "delete")
	assert.Equal(t, Fate{MachineStays: "the delete in Rancher is skipped"}, accepted(t, f).Fates(Progress{})[2])
}

func TestNothingIsCalledKeptOnceTerraformHasBegunOnItsMachine(t *testing.T) {
	p := accepted(t, holding(snapshots))
	keeping := p.Spec
	keeping.Terraform = &spec.Terraform{Dir: "/infra", Targets: []string{"module.nodes"}, Keep: []string{vm(0)}}
	fates := func() []Fate {
		narrowed, err := p.Amend(keeping, Skips{}, nothingFinished)
		require.NoError(t, err)
		return []Fate{p.Fates(Progress{Cancelled: true})[0], narrowed.Fates(Progress{})[0]}
	}
	for _, fate := range fates() {
		assert.Equal(t, itemsOf(snapshots, residue), fate.Kept)
		assert.Zero(t, fate.Lost)
	}
	p.RecordAttempt(spec.StepDestroy)
	for _, fate := range fates() {
		assert.Zero(t, fate.Kept)
		assert.Contains(t, fate.Lost.Sample[0].Reason, "may have gone")
	}
}

func TestNewDataNeedsANewApproval(t *testing.T) {
	approved := accepted(t, holding(snapshots))
	grown := snapshots
	grown.Bytes *= 2
	assert.Empty(t, accepted(t, holding(grown)).Unapproved(approved))
	assert.Empty(t, accepted(t, holding()).Unapproved(approved))
	assert.Contains(t, accepted(t, holding(snapshots, archive)).Unapproved(approved)[0].Message, "lose the volume archive on n0")

	unlisted := holding(snapshots)
	unlisted.Nodes[0].Scan.Facts.Data.All.Rest = "another digest"
	assert.Contains(t, accepted(t, unlisted).Unapproved(approved)[0].Message, "lose more data on n0")
	assert.Equal(t, accepted(t, healthy(2)).Digest(""), accepted(t, holding()).Digest(""))
}

func TestAPlanOfTheFirstReleaseShowsItsLossesAndKeepsItsDigest(t *testing.T) {
	f := holding(snapshots)
	f.Nodes[0].Scan.Facts.Data = nil
	p := accepted(t, f)
	assert.Equal(t, []string{snapshots.Name}, namesIn(p.Fates(Progress{})[0].Lost.Items))
	assert.Equal(t, accepted(t, healthy(2)).Digest(""), p.Digest(""))
}

func TestALocalVolumeOnAMachineThatGoesIsNotKeptOutside(t *testing.T) {
	f := healthy(2)
	f.Terraform.Facts.Changes = f.Terraform.Facts.Changes[:1]
	outside := &f.Kubernetes.Facts.Outside
	for _, name := range []string{"cloud", "on-n0", "on-n1"} {
		outside.Volumes.Add(spec.External{Name: name, Reason: "its reclaim policy is Retain"})
	}
	outside.Local = []facts.LocalVolume{{Name: "on-n0", Nodes: []string{"n0"}, Provisioned: true}, {Name: "on-n1", Nodes: []string{"n1"}, Provisioned: true}}
	p := accepted(t, f)
	kept := p.WithoutLost(spec.Externals(outside.Volumes), Progress{})
	assert.Equal(t, []string{"cloud", "on-n1"}, lists.Map(kept.Kept, func(e spec.External) string { return e.Name }))
	assert.Equal(t, 2, kept.KeptTotal)
	assert.Equal(t, []string{"on-n0"}, namesIn(p.Fates(Progress{})[0].Lost.Items))
	assert.Zero(t, p.Fates(Progress{})[1].Lost)
}

func TestTheLocalVolumesOfALargeClusterFitAndAreAllCounted(t *testing.T) {
	const nodes, each = 100, 200
	f := healthy(nodes)
	outside := &f.Kubernetes.Facts.Outside
	for i := range nodes * each {
		name := fmt.Sprintf("pvc-%036d", i)
		outside.Volumes.Add(spec.External{Name: name, Reason: "its reclaim policy is Retain"})
		outside.AddLocal(facts.LocalVolume{Name: name, Claim: "shop/" + name, Nodes: []string{fmt.Sprint("n", i%nodes)}, Provisioned: true})
	}
	assert.True(t, facts.Fits(*outside))
	p := accepted(t, f)
	assert.Equal(t, each, p.Fates(Progress{})[7].Lost.Total)
	assert.Zero(t, p.WithoutLost(spec.Externals(outside.Volumes), Progress{}).KeptTotal)
}

func TestAPlanNamesFewBystandersOfEachHostOfALargeCluster(t *testing.T) {
	f := healthy(250)
	many := itemsOf(slices.Repeat([]spec.Item{{Kind: spec.ItemVolume, Name: strings.Repeat("f", 64)}}, 200)...)
	for i := range f.Nodes {
		f.Nodes[i].Scan.Facts.Data = &facts.HostData{Bystanders: many}
	}
	require.False(t, facts.Fits(f.Nodes))
	assert.True(t, facts.Fits(accepted(t, f)))
}

func TestOnlyACleanUpOfAHostThatStaysIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*Findings)
		want string
	}{
		"the host stays":        {func(*Findings) {}, "n0 data-loss"},
		"the volume is named":   {func(f *Findings) { f.Lose = []string{"archive"} }, ""},
		"the name is mistyped":  {func(f *Findings) { f.Lose = []string{"archiv"} }, "not-found, n0 data-loss"},
		"the machine goes":      {func(f *Findings) { f.Skips = Skips{} }, ""},
		"the delete is skipped": {func(f *Findings) { skipping(f, "destroy", "delete") }, ""},
		"the flag is off":       {func(f *Findings) { f.Rancher.Facts.Members[0].NoCleanUp = true }, ""},
		"it is not RKE1":        {func(f *Findings) { f.Rancher.Facts.Members = nil }, ""},
	} {
		f := holding(archive)
		f.Nodes[0].Scan.Facts.Data.Bystanders = itemsOf(archive)
		f.Rancher.Facts.Members = []facts.Member{{Name: "n0", Installer: facts.ByRKE, RancherID: "c-1:m-0"}}
		skipping(&f, "destroy")
		c.edit(&f)
		_, problems := Decide(f)
		assert.Equal(t, c.want, codes(problems), name)
	}
}

func TestCopiesOfAPlanThatShareACacheKeepTheirOwnAnswers(t *testing.T) {
	p := accepted(t, healthy(2)).WithCache()
	machineOf := p.machineFates(false)
	require.True(t, machineOf(p.Nodes[0]).goes)

	narrowed := p.Keeping([]string{vm(0), vm(1)})
	assert.False(t, narrowed.machineFates(false)(p.Nodes[0]).goes)
	assert.True(t, machineOf(p.Nodes[1]).goes)
	assert.True(t, p.machineFates(false)(p.Nodes[0]).goes)
}
