package ui

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestTheLossesOfAThousandNodesFitOnAPage(t *testing.T) {
	r := spec.Report{Name: "staging", Status: spec.StatusDone}
	for i := range 999 {
		name := fmt.Sprint("pool-", i)
		r.Nodes = append(r.Nodes, spec.NodeReport{Name: name, Address: name, Lost: []spec.Item{{Kind: spec.ItemHost, Name: name}}, LostTotal: 1})
	}
	r.Nodes = append(r.Nodes, spec.NodeReport{Name: "db", Address: "db", Lost: []spec.Item{{Kind: spec.ItemVolume, Name: "orders\x1b[2J", Bytes: 1 << 30}}, LostTotal: 1})
	var plan, outcome strings.Builder
	Printer{}.Plan(&plan, r)
	Printer{}.Outcome(&outcome, r)
	for _, shown := range []string{plan.String(), outcome.String()} {
		assert.Contains(t, shown, "1000 items on 1000 nodes")
		assert.Regexp(t, `lost +volume orders.* \(1.0 GiB\)`, shown)
		assert.NotContains(t, shown, "\x1b")
		assert.Less(t, strings.Count(shown, "\n"), 60)
	}
}

// realCluster has 127 items on each node, of which the report names as many as a run of that size would.
func realCluster(nodes int) spec.Report {
	var all []spec.Item
	add := func(kind spec.ItemKind, count int, format string) {
		for i := range count {
			all = append(all, spec.Item{Kind: kind, Name: fmt.Sprintf(format, i)})
		}
	}
	add(spec.ItemPath, 15, "/var/lib/folder-%d")
	add(spec.ItemContainer, 37, "k8s_app_web-7d9f8b6c5-x2x%d_shop_0b1f6c1e-52c4-4c3e-9c57-0d6a4b1f2e3a_0")
	add(spec.ItemContainer, 3, "kube-service-%d")
	add(spec.ItemLink, 12, "cali%011d")
	add(spec.ItemMount, 60, "/var/lib/kubelet/pods/0b1f6c1e-52c4-4c3e-9c57-0d6a4b1f2e3a/volumes/kubernetes.io~projected/token-%d")
	removed := facts.Items{}.Plus(facts.Items{Total: len(all), Sample: all}, min(2000/nodes, 200))

	r := spec.Report{Name: "staging", Workflow: "Teardown", Phases: []spec.Step{spec.StepDrain, spec.StepPurge, spec.StepDestroy}, Terraform: &spec.TerraformReport{}}
	for i := range nodes {
		machine := fmt.Sprintf("aws_instance.node[%d]", i)
		r.Terraform.Destroy, r.Terraform.DestroyTotal = append(r.Terraform.Destroy, machine), i+1
		r.Nodes = append(r.Nodes, spec.NodeReport{
			Name: fmt.Sprint("node-", i), Address: fmt.Sprint("192.0.2.", i+1), Machines: []string{machine},
			Origin:  &spec.Origin{Distributions: []string{"RKE1", "Kubernetes"}, CAs: []string{"593576c2579d0000"}, Confirmed: true},
			Removed: removed.Sample, RemovedTotal: removed.Total, RemovedKinds: removed.Kinds,
			Kept: []spec.Item{{Kind: spec.ItemContainer, Name: "node-exporter"}}, KeptTotal: 1,
			Lost: []spec.Item{{Kind: spec.ItemVolume, Name: fmt.Sprint("data-", i), Bytes: 1 << 30, Reason: "it goes with the machine"}}, LostTotal: 1,
		})
	}
	return r
}

func render(show func(io.Writer, spec.Report), r spec.Report) string {
	var text strings.Builder
	show(&text, r)
	return text.String()
}

func TestARealClusterIsCountedByKindAndItsLossesAreNamed(t *testing.T) {
	for _, nodes := range []int{3, 30} {
		r := realCluster(nodes)
		plan := render(Printer{}.Plan, r)
		r.Status = spec.StatusDone
		for _, shown := range []string{plan, render(Printer{}.Outcome, r)} {
			for kind, each := range map[string]int{"containers": 40, "mounts": 60, "links": 12, "paths": 15} {
				assert.Regexp(t, fmt.Sprintf(`removed? +%d %s`, each*nodes, kind), shown)
			}
			assert.Regexp(t, fmt.Sprintf(`(keep|kept) +%d containers +node-exporter\n`, nodes), shown)
			for i := range nodes {
				assert.Contains(t, shown, fmt.Sprintf("node-%d: lost volume data-%[1]d (1.0 GiB)", i))
			}
			assert.NotRegexp(t, ".{101}", shown)
			assert.LessOrEqual(t, strings.Count(shown, "\n"), 20+3*nodes)
		}
		assert.Equal(t, nodes, strings.Count(plan, "destroy aws_instance.node["))
	}
}

func TestVerboseListsEveryItem(t *testing.T) {
	r := realCluster(3)
	assert.Equal(t, 180, strings.Count(render(Printer{Verbose: true}.Plan, r), "remove mount /var/lib/kubelet/pods/"))
	r.Status = spec.StatusDone
	assert.Equal(t, 111, strings.Count(render(Printer{Verbose: true}.Outcome, r), "removed container k8s_app"))
	assert.Equal(t, 30, strings.Count(render(Printer{Verbose: true}.Plan, realCluster(30)), "remove 61 more\n"))
}

func TestCountsFromACappedSampleSayAtLeast(t *testing.T) {
	sample := []spec.Item{{Kind: spec.ItemContainer, Name: "k8s_a"}, {Kind: spec.ItemContainer, Name: "k8s_b"}, {Kind: spec.ItemContainer, Name: "kubelet"}}
	r := spec.Report{Phases: []spec.Step{spec.StepPurge}, Nodes: []spec.NodeReport{{Removed: sample, RemovedTotal: 3, Kept: sample, KeptTotal: 3}}}
	assert.Regexp(t, `remove +3 containers +kubelet, …\n +keep +3 containers`, render(Printer{}.Plan, r))
	r.Nodes[0].RemovedTotal, r.Nodes[0].KeptTotal = 7, 9
	assert.Regexp(t, `remove +at least 3 containers.*\n +keep +at least 3 containers.*\n.*remove 7, keep 9`, render(Printer{}.Plan, r))
}

func TestAHostBelongsToTheClusterOnlyWhereThatIsConfirmed(t *testing.T) {
	r := realCluster(3)
	assert.Contains(t, render(Printer{}.Plan, r), "every host: RKE1, belongs to staging\n")
	r.Nodes[1].Origin.Confirmed = false
	assert.Contains(t, render(Printer{}.Plan, r), "node-0, node-2: RKE1, belongs to staging\n  node-1: RKE1, from a cluster whose CA is 593576c2579d\n")
}

func TestLostVolumesAreShownWithoutALossOnAnyNode(t *testing.T) {
	r := spec.Report{Name: "staging", Status: spec.StatusPlanned, Plan: "digest", Outside: &spec.OutsideReport{
		LostVolumes: []spec.External{{Name: "pv-shop", Detail: "8Gi", Reason: "goes with its namespace"}}, LostVolumesTotal: 1,
	}}
	var plan, outcome strings.Builder
	Printer{}.PlanMarkdown(&plan, r)
	assert.Regexp(t, `(?s)Data will be lost.*DATA THAT WILL BE LOST: 1 volume\n  pv-shop 8Gi: goes with its namespace`, plan.String())
	r.Status = spec.StatusDone
	Printer{}.Outcome(&outcome, r)
	assert.Regexp(t, `(?s)Data that was lost:.*pv-shop`, outcome.String())
}
