package ui

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
)

func TestTextFromOutsideCannotSteerTheTerminal(t *testing.T) {
	const evil = "x\x1b[2A\x1b]0;title\a\r\u202e\u009b"
	items := []spec.Item{{Kind: spec.ItemContainer, Name: evil}}
	report := spec.Report{
		Name: evil, Workflow: "Teardown", Notes: []string{evil},
		Phases:    []spec.Step{spec.StepDrain, spec.StepDelete, "h", spec.StepPurge, spec.StepDestroy},
		Cluster:   &spec.ClusterReport{ID: evil, UID: evil},
		Hooks:     []spec.Hook{{Name: "h", Run: evil, Resource: evil}},
		Drain:     &spec.DrainReport{Pods: []spec.PodRule{{Kind: evil, Rule: evil, Total: 1, Sample: []string{evil}}}},
		Nodes:     []spec.NodeReport{{Name: evil, Address: "a" + evil, Machines: []string{evil}, Removed: items, RemovedTotal: 1, Kept: items, KeptTotal: 1}},
		Terraform: &spec.TerraformReport{Destroy: []string{evil}, DestroyTotal: 1, Keep: []string{evil}, KeepTotal: 1},
		Steps:     []spec.StepReport{{Step: spec.StepDrain, Node: evil, Outcome: spec.OutcomeDone, Detail: evil}},
		Problems:  []spec.Problem{{Node: evil, Message: evil, Fix: evil}},
	}
	var shown strings.Builder
	for _, report.Status = range []spec.Status{spec.StatusWaiting, spec.StatusBlocked, spec.StatusDone} {
		snapshot := Snapshot{Report: report, Waits: []Wait{{evil, evil}}}
		Status(&shown, snapshot)
		Runs(&shown, []Snapshot{snapshot})
		newLines(&shown).Update(snapshot)
	}
	assert.Contains(t, shown.String(), "x\uFFFD[2A")
	assert.False(t, strings.ContainsAny(shown.String(), "\x1b\a\r\u202e\u009b"), "%q", shown.String())
}

func TestALargeClusterFitsTheScreenWithItsTroubleOnTop(t *testing.T) {
	s := Snapshot{Report: spec.Report{Name: "big", Phases: []spec.Step{spec.StepPurge}}}
	for i := range 1000 {
		name, outcome := fmt.Sprint("node-", i), spec.OutcomeDone
		if i == 777 {
			outcome = spec.OutcomeFailed
		}
		s.Nodes = append(s.Nodes, spec.NodeReport{Name: name})
		s.Steps = append(s.Steps, spec.StepReport{Step: spec.StepPurge, Node: name, Outcome: outcome})
		s.Waits = append(s.Waits, Wait{name, "waiting"})
	}
	var p page
	p.table(s, 20, "…")
	rows := strings.Split(strings.TrimSpace(ansi.Strip(p.String())), "\n")
	assert.LessOrEqual(t, len(rows), 20)
	assert.Regexp(t, `node-777 .*✗`, rows[2])
	assert.Contains(t, p.String(), "purge: 999 of 1000")
}

func TestPlainProgressSaysEachThingOnce(t *testing.T) {
	var shown strings.Builder
	progress := newLines(&shown)
	s := Snapshot{Report: spec.Report{Steps: []spec.StepReport{{Step: spec.StepDrain, Node: "a", Outcome: spec.OutcomeRunning}}}, Waits: []Wait{{"a", "waiting for shop/db"}}}
	progress.Update(s)
	progress.Update(s)
	s.Steps[0].Outcome, s.Waits = spec.OutcomeFailed, nil
	progress.Update(s)
	assert.Equal(t, "drain a: running\n  a: waiting for shop/db\ndrain a: failed\n", shown.String())
}

func TestItemsCountPodsAndWhatTheSampleLeavesOut(t *testing.T) {
	sample := []spec.Item{{Kind: spec.ItemContainer, Name: "k8s_a"}, {Kind: spec.ItemContainer, Name: "k8s_b"}, {Kind: spec.ItemContainer, Name: "kubelet"}}
	assert.Equal(t, "2 k8s_* containers, kubelet", items(sample, 3))
	assert.Equal(t, "2 k8s_* containers, kubelet and 4 more", items(sample, 7))
}

func TestLongLinesBreakBetweenWordsAndAFixStaysWhole(t *testing.T) {
	const fix = "  fix: run this very long command\n"
	assert.Equal(t, "  remove kubelet, \n    kube-proxy\n"+fix, wrap("  remove kubelet, kube-proxy\n"+fix, 20))
}
