package ui

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
)

func TestTextFromOutsideCannotSteerTheTerminal(t *testing.T) {
	const evil = "x\x1b[2A\x1b]0;title\a\r\u202e\u009b"
	items := []spec.Item{{Kind: spec.ItemContainer, Name: evil}}
	report := spec.Report{
		Name: evil, Workflow: "Teardown", Notes: []string{evil}, Plan: evil,
		Signatures: &spec.SignaturesReport{Need: 2, Signed: []string{evil}, Unsigned: []string{evil}},
		Run: &spec.RunRecord{ID: "1", Command: evil, Versions: []string{evil},
			Requests:  []spec.RequestRecord{{By: evil, Reason: evil, Lose: []string{evil}}},
			Approvals: []spec.ApprovalRecord{{By: evil, Reason: evil}, {By: evil, Verified: true}}},
		Phases:    []spec.Step{spec.StepDrain, spec.StepDelete, "h", spec.StepPurge, spec.StepDestroy},
		Cluster:   &spec.ClusterReport{ID: evil, UID: evil},
		Hooks:     []spec.Hook{{Name: "h", Run: evil, Resource: evil}},
		Drain:     &spec.DrainReport{Pods: []spec.PodRule{{Kind: evil, Rule: evil, Total: 1, Sample: []string{evil}}}},
		Nodes:     []spec.NodeReport{{Name: evil, Address: "a" + evil, Machines: []string{evil}, Removed: items, RemovedTotal: 1, Kept: items, KeptTotal: 1}},
		Terraform: &spec.TerraformReport{Destroy: []string{evil}, DestroyTotal: 1, Keep: []string{evil}, KeepTotal: 1},
		Steps:     []spec.StepReport{{Step: spec.StepDrain, Node: evil, Outcome: spec.OutcomeDone, Detail: evil}, {Step: "h", Output: evil}},
		Tallies:   []spec.Tally{{Step: spec.StepDrain, Done: 1}},
		Problems:  []spec.Problem{{Node: evil, Message: evil, Fix: evil}},
	}
	var shown strings.Builder
	for _, report.Status = range []spec.Status{spec.StatusWaiting, spec.StatusBlocked, spec.StatusDone} {
		snapshot := runs.Snapshot{Report: report, Waits: []runs.Wait{{Node: evil, Text: evil}}}
		Printer{}.Status(&shown, snapshot)
		Printer{Verbose: true, ResumeCommand: evil}.Status(&shown, snapshot)
		Fleet(&shown, []runs.Cluster{{Report: report, LastRefusal: &runs.Refusal{Problem: report.Problems[0]},
			Expiry: &spec.SweptCluster{Verdict: spec.VerdictError, Reason: evil}}})
		History(&shown, []runs.Snapshot{snapshot})
		Record(&shown, snapshot)
		RecordsMarkdown(&shown, snapshot)
		Printer{}.PlanMarkdown(&shown, report)
		newLines(&shown).Update(snapshot)
	}
	assert.Contains(t, shown.String(), "x\uFFFD[2A")
	assert.False(t, strings.ContainsAny(shown.String(), "\x1b\a\r\u202e\u009b"), "%q", shown.String())
}

// purging is a thousand nodes, of which so many are purged and one more has failed.
func purging(done int) runs.Snapshot {
	s := runs.Snapshot{Report: spec.Report{Name: "big", Phases: []spec.Step{spec.StepPurge}, Tallies: []spec.Tally{{Step: spec.StepPurge, Done: done, Failed: 1}}}}
	for i := range 1000 {
		name := fmt.Sprint("node-", i)
		s.Nodes = append(s.Nodes, spec.NodeReport{Name: name, Address: name, RemovedTotal: 220, KeptTotal: 1})
		if i < done {
			s.Steps = append(s.Steps, spec.StepReport{Step: spec.StepPurge, Node: name, Outcome: spec.OutcomeDone})
		}
	}
	s.Steps = append(s.Steps, spec.StepReport{Step: spec.StepPurge, Node: "node-999", Outcome: spec.OutcomeFailed})
	return s
}

func TestALargeClusterFitsTheScreenWithItsTroubleOnTop(t *testing.T) {
	s := purging(777)
	for _, n := range s.Nodes {
		s.Waits = append(s.Waits, runs.Wait{Node: n.Name, Text: "waiting"})
	}
	var p page
	p.table(s, 20, "…")
	rows := strings.Split(strings.TrimSpace(ansi.Strip(p.String())), "\n")
	assert.LessOrEqual(t, len(rows), 20)
	assert.Regexp(t, `big .*✗ 777/1000`, rows[1])
	assert.Regexp(t, `node-999 .*✗`, rows[2])
	assert.Contains(t, p.String(), "purge: 777 of 1000 done, 1 failed")
}

func TestALargeClusterIsLoggedByTenthsAndFailures(t *testing.T) {
	var shown strings.Builder
	progress := newLines(&shown)
	for _, done := range []int{0, 30, 99, 150, 999} {
		progress.Update(purging(done))
	}
	assert.Equal(t, "purge node-999: failed\npurge: 0 of 1000 done, 1 failed\npurge: 99 of 1000 done, 1 failed\npurge: 999 of 1000 done, 1 failed\n", shown.String())
}

func TestALargePlanNamesEveryHostOnOneLineAndItsOutcomeAddsThemUp(t *testing.T) {
	var plan, outcome strings.Builder
	report := purging(999).Report
	Printer{}.Plan(&plan, report)
	assert.Equal(t, 1000, strings.Count(plan.String(), ": remove 220, keep 1\n"))
	report.Status = spec.StatusDone
	report.Steps = append(report.Steps, spec.StepReport{Step: spec.StepDrain, Node: "node-7", Outcome: spec.OutcomeDone, Detail: "deleted 1 pod after the deadline"})
	Printer{}.Outcome(&outcome, report)
	assert.Contains(t, outcome.String(), "drain node-7: deleted 1 pod after the deadline")
	assert.Contains(t, outcome.String(), "1000 hosts: removed 220000 items; kept 1000\n")
	assert.NotContains(t, outcome.String(), "node-1")
}

func TestAMachineWithoutANodeIsNamedAlthoughTheListIsCapped(t *testing.T) {
	var plan strings.Builder
	Printer{}.Plan(&plan, spec.Report{Phases: []spec.Step{spec.StepDestroy}, Terraform: &spec.TerraformReport{
		Destroy: []string{"aws_eip.first"}, DestroyTotal: 3000, Unmatched: []string{"aws_instance.last"}, UnmatchedTotal: 1,
	}})
	assert.Contains(t, plan.String(), "matching node: aws_instance.last")
}

func TestOneCauseOnEveryNodeDoesNotHideAnother(t *testing.T) {
	report := spec.Report{Status: spec.StatusRefused, ProblemsTotal: 1000}
	for i := range 199 {
		report.Problems = append(report.Problems, spec.Problem{Node: fmt.Sprint("node-", i), Code: spec.CodeSSHLogin, Message: fmt.Sprint("denied by host ", i)})
	}
	report.Problems = append(report.Problems, spec.Problem{Node: "odd", Code: spec.CodeWrongCluster, Message: "another CA"})
	var shown strings.Builder
	Printer{}.Outcome(&shown, report)
	assert.Equal(t, 10, strings.Count(shown.String(), "denied"))
	assert.Contains(t, shown.String(), "odd: another CA")
	assert.Contains(t, shown.String(), "and 989 more problems\n  [ssh-login] node-10, ")
}

func TestPlainProgressSaysEachThingOnce(t *testing.T) {
	var shown strings.Builder
	progress := newLines(&shown)
	s := runs.Snapshot{Report: spec.Report{Tallies: []spec.Tally{{Step: spec.StepDrain}}, Steps: []spec.StepReport{{Step: spec.StepDrain, Node: "a", Outcome: spec.OutcomeRunning}}}, Waits: []runs.Wait{{Node: "a", Text: "waiting for shop/db"}}}
	progress.Update(s)
	progress.Update(s)
	s.Steps[0].Outcome, s.Waits = spec.OutcomeFailed, nil
	progress.Update(s)
	assert.Equal(t, "drain a: running\n  a: waiting for shop/db\ndrain a: failed\n", shown.String())
}

func TestLongLinesBreakBetweenWordsAndAFixStaysWhole(t *testing.T) {
	const fix = "  fix: run this very long command\n"
	assert.Equal(t, "  remove kubelet, \n    kube-proxy\n"+fix, wrap("  remove kubelet, kube-proxy\n"+fix, 20))
}

func TestAProblemOfManyNodesIsShownOnce(t *testing.T) {
	r := spec.Report{Status: spec.StatusRefused, ProblemsTotal: 30}
	for i := range 30 {
		r.Problems = append(r.Problems, spec.Problem{Node: fmt.Sprint("node-", i), Code: spec.CodeSSHKey, Message: "no SSH key", Fix: "load one"})
	}
	shown := render(Printer{}.Outcome, r)
	assert.Equal(t, 1, strings.Count(shown, "load one"))
	assert.Contains(t, shown, "node-3, node-4 and 25 more: no SSH key")
	assert.Contains(t, render(Printer{Verbose: true}.Outcome, r), "node-28, node-29: no SSH key")
}

func TestThePlanNamesAStepThatHasNoSectionOfItsOwn(t *testing.T) {
	r := spec.Report{Phases: []spec.Step{spec.StepCordon, "sundown.later"}}
	assert.Equal(t, 1, strings.Count(render(Printer{}.Plan, r), "Take the step"))
	assert.Contains(t, render(Printer{}.Plan, r), "Take the step sundown.later")
}

func TestNothingToDoAdmitsWhatIsKept(t *testing.T) {
	r := spec.Report{Name: "staging", Status: spec.StatusDone, Terraform: &spec.TerraformReport{KeepTotal: 2}}
	assert.Contains(t, render(Printer{}.Outcome, r), "nothing is left of staging, except 2 kept Terraform resources.\n")
}

func TestDoneNamesWhatWasSkipped(t *testing.T) {
	r := spec.Report{Status: spec.StatusDone, Phases: []spec.Step{spec.StepCordon, spec.StepDrain}}
	for _, step := range r.Phases {
		r.Tallies = append(r.Tallies, spec.Tally{Step: step, Done: 1, Skipped: 1})
		r.Steps = append(r.Steps, spec.StepReport{Step: step, Node: "node-1", Outcome: spec.OutcomeDone}, spec.StepReport{Step: step, Node: "node-2", Outcome: spec.OutcomeSkipped})
	}
	assert.Contains(t, render(Printer{}.Outcome, r), "Done in 0.0s. Skipped: the drain of node-2.\n")
}

func TestTheListOfRunsShowsTheirKindAndNodes(t *testing.T) {
	var shown strings.Builder
	Fleet(&shown, []runs.Cluster{{Report: spec.Report{Name: "staging", Status: spec.StatusDone, Workflow: "RemoveNode",
		Nodes: []spec.NodeReport{{Name: "node-2"}, {Name: "node-3"}}, Tallies: []spec.Tally{{Step: spec.StepDestroy}}}}})
	assert.Regexp(t, `staging +done +remove-node +node-2, node-3 +destroy`, shown.String())
}

func TestTheHistoryGivesAnApproversReasonIfTheStartHadNone(t *testing.T) {
	listed := func(atStart string) string {
		run := runs.Snapshot{Report: spec.Report{Run: &spec.RunRecord{}}}
		run.Run.Requests = []spec.RequestRecord{{Reason: atStart}}
		run.Run.Approvals = []spec.ApprovalRecord{{By: "first"}, {By: "second", Reason: "CHG-2"}}
		var shown strings.Builder
		History(&shown, []runs.Snapshot{run})
		return shown.String()
	}
	assert.Regexp(t, `CHG-1\s*$`, listed("CHG-1"))
	assert.Regexp(t, `CHG-2\s*$`, listed(""))
}

func TestStoppingNamesTheRunningStep(t *testing.T) {
	stopping := func(step spec.Step) string {
		return Stopping(spec.Report{Tallies: []spec.Tally{{Step: spec.StepPreflight, Done: 1}, {Step: step, Running: 1}}})
	}
	assert.Equal(t, "Stopping the step drain. Press Ctrl-C again to quit at once.", stopping(spec.StepDrain))
	assert.Contains(t, stopping(spec.StepDestroy), "the step destroy. Terraform is given time")
}
