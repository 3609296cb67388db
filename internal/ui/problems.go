package ui

import (
	"io"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// problems shows a problem that many nodes share once. Of those that differ in their
// text it shows the first few of each code, since one cause can fail every node.
func (p *page) problems(r spec.Report) {
	const mostPerCode = 10
	nodesOf := func(problems []spec.Problem) string {
		return p.names(lists.Distinct(lists.Map(problems, func(problem spec.Problem) string { return problem.Node })...))
	}
	seen := map[spec.Code]int{}
	var others []spec.Problem
	for _, same := range groupBy(r.Problems, func(e spec.Problem) [3]string { return [3]string{string(e.Code), e.Message, e.Fix} }) {
		problem := same[0]
		problem.Node = nodesOf(same)
		if seen[problem.Code]++; seen[problem.Code] > mostPerCode && problem.Node != "" && !p.Verbose {
			others = append(others, same...)
			continue
		}
		p.printf("")
		p.problem(problem)
	}
	if more := len(others) + r.ProblemsTotal - len(r.Problems); more > 0 {
		p.printf("\nand %d more problems", more)
	}
	for _, alike := range groupBy(others, func(problem spec.Problem) spec.Code { return problem.Code }) {
		p.printf("  %s %s", faint("["+line(string(alike[0].Code))+"]"), nodesOf(alike))
	}
}

func (p *page) problem(problem spec.Problem) {
	where := ""
	if problem.Node != "" {
		where = bold(line(problem.Node)+":") + " "
	}
	p.printf("%s %s%s %s", bad("✗"), where, hanging(problem.Message, 2), faint("["+line(string(problem.Code))+"]"))
	if problem.Fix != "" {
		p.printf("  fix: %s", hanging(problem.Fix, 7))
	}
}

// Problem shows a problem that belongs to no report.
func Problem(w io.Writer, problem spec.Problem) {
	var p page
	p.problem(problem)
	p.show(w)
}

// failedAttempts says which attempts failed on the way, and which hosts were not seen after a purge was cut off.
func (p *page) failedAttempts(r spec.Report) {
	// A step's only failure is shown in full if it is the one that blocks the run.
	steps := lists.Filter(r.Steps, func(s spec.StepReport) bool {
		return len(s.Failures) > 0 && (s.Outcome != spec.OutcomeFailed || s.FailuresTotal > 1)
	})
	shown := steps[:p.limit(len(steps), 5)]
	for _, s := range shown {
		codes := lists.Distinct(lists.Map(s.Failures, func(f spec.Failure) string { return string(f.Code) })...)
		p.printf("%s %d of %s failed %s", warn(stepTitle(s)+":"), s.FailuresTotal, prose.Count(s.Attempts, "attempt"), faint("["+p.names(codes)+"]"))
	}
	if len(steps) > len(shown) {
		p.printf("and failed attempts at more steps; --verbose lists them")
	}
	unseen := lists.Filter(r.Nodes, func(n spec.NodeReport) bool { return n.Unconfirmed > 0 })
	if len(unseen) > 0 && r.Status != spec.StatusRunning {
		p.printf("%s the purge was cut off, and may have removed more than was counted", warn(p.nodeNames(unseen)+":"))
	}
}
