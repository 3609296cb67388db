package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// A run can be resumed thousands of times, and its record must stay a small part of a payload.
const (
	maxRequests  = 50
	maxApprovals = 50
	maxName      = 200
)

// record keeps who asked for what, and who approved it.
type record struct{ spec.RunRecord }

func newRecord(ctx workflow.Context) record {
	info := workflow.GetInfo(ctx)
	return record{spec.RunRecord{ID: info.FirstRunID, StartedAt: info.WorkflowStartTime.UTC()}}
}

func (rec *record) addVersion(version string) {
	rec.Versions = lists.Distinct(append(rec.Versions, version)...)
}

func (rec *record) addRequest(ctx workflow.Context, request spec.Request) {
	entry := spec.RequestRecord{
		Time: workflow.Now(ctx), By: prose.Start(request.By, maxName), Reason: prose.Start(request.Reason, spec.MaxReason),
		Skip: request.Skip, Dead: request.Dead, Lose: request.Lose, Live: request.Live, MissingOK: request.MissingOK,
	}
	for _, earlier := range rec.Requests {
		entry.Skip, entry.Dead, entry.Lose = lists.Without(entry.Skip, earlier.Skip), lists.Without(entry.Dead, earlier.Dead), lists.Without(entry.Lose, earlier.Lose)
		entry.Live, entry.MissingOK = entry.Live && !earlier.Live, entry.MissingOK && !earlier.MissingOK
	}
	overrides := len(entry.Skip)+len(entry.Dead)+len(entry.Lose) > 0 || entry.Live || entry.MissingOK
	if rec.RequestsTotal++; overrides || len(rec.Requests) < maxRequests {
		rec.Requests = append(rec.Requests, entry)
	}
}

// addApproval passes over a repeat, so that one person cannot crowd the others out.
func (rec *record) addApproval(given spec.ApprovalRecord) {
	given.By, given.Reason = prose.Start(given.By, maxName), prose.Start(given.Reason, spec.MaxReason)
	if slices.ContainsFunc(rec.Approvals, func(a spec.ApprovalRecord) bool {
		return a.Plan == given.Plan && a.By == given.By && a.Key == given.Key
	}) {
		return
	}
	rec.ApprovalsTotal++
	rec.Approvals = append(rec.Approvals[max(len(rec.Approvals)+1-maxApprovals, 0):], given)
}

func (rec *record) addApprovalInAdvance(ctx workflow.Context, request spec.Request, digest string) {
	rec.addApproval(spec.ApprovalRecord{Time: workflow.Now(ctx), By: request.By, Plan: digest, InAdvance: true})
}

// lastApproved is the digest of the plan that was approved last, if any.
func (rec *record) lastApproved() string {
	if len(rec.Approvals) == 0 {
		return ""
	}
	return rec.Approvals[len(rec.Approvals)-1].Plan
}

// runReport is nil for a dry run, which leaves no record.
func (r *run) runReport() *spec.RunRecord {
	if r.request.DryRun {
		return nil
	}
	return new(r.record.RunRecord)
}
