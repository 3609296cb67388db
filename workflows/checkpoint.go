package workflows

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// Checkpoint is all that a run knows, packed, as it continues under a new run id
// with an empty history. Callers leave it out.
type Checkpoint = []byte

// errHistoryTooLong unwinds a run, with nothing in flight, whose history has grown long.
// Temporal ends one at 51,200 events, and refuses its 2,001st update.
var errHistoryTooLong = errors.New("the history is long")

// history counts the preflights, attempts and updates since the run last continued as new.
// A run that has done none must not do so again, or it could go on like that for ever.
type history struct{ workSinceContinueAsNew int }

// tooLong reports whether the history is long, and has more work in it than it had at that earlier time.
func (h *history) tooLong(ctx workflow.Context, earlier history) bool {
	return h.workSinceContinueAsNew > earlier.workSinceContinueAsNew && workflow.GetInfo(ctx).GetContinueAsNewSuggested()
}

// continueAsNew returns the error that continues the run as new, or nil if it has to go on as it is.
func (r *run) continueAsNew(ctx workflow.Context) error {
	r.outbox.flush(ctx, facts.NotifyTimeout)
	_ = awaitUpdates(ctx) // only cancellation is an error
	r.history = history{}
	info := workflow.GetInfo(ctx)
	packed := pack(r.save(info.WorkflowExecution.RunID))
	if len(packed) > maxPacked {
		workflow.GetLogger(ctx).Warn("the run knows too much to continue as new, and its history keeps growing", "bytes", len(packed))
		return nil
	}
	// A cancellation would be lost at continue-as-new.
	if errors.Is(ctx.Err(), workflow.ErrCanceled) {
		return nil
	}
	return workflow.NewContinueAsNewError(ctx, info.WorkflowType.Name, spec.Request{}, packed)
}

// continueFrom goes on where continueAsNew stopped.
func (r *run) continueFrom(ctx workflow.Context, from Checkpoint) error {
	// Only the server knows a run's id beforehand, so no caller can pass off a plan as approved.
	forged := rejection(spec.Problem{Code: spec.CodeBadInput, Message: "a workflow takes one input", Fix: "leave out the second"})
	previous := workflow.GetInfo(ctx).ContinuedExecutionRunID
	if previous == "" {
		return forged
	}
	s := mustUnpack[saved](from)
	if s.RunID != previous {
		return forged
	}
	r.restore(s)
	r.describe(ctx)
	if r.approved() {
		r.releaseSweep(ctx) // the server drops a signal that was sent just before continue-as-new
	}
	return nil
}

// saved is a checkpoint's content. Every later release must read it.
type saved struct {
	// RunID is that of the run that wrote it.
	RunID       string                 `json:"runID"`
	Request     spec.Request           `json:"request"`
	Plan        plan.Plan              `json:"plan"`
	Granted     *plan.Plan             `json:"granted,omitempty"`
	Approved    bool                   `json:"approved,omitempty"`
	Status      spec.Status            `json:"status"`
	Problems    []spec.Problem         `json:"problems,omitempty"`
	Current     spec.Step              `json:"current,omitempty"`
	Steps       []spec.StepReport      `json:"steps,omitempty"`
	Begun       map[spec.Step]bool     `json:"begun,omitempty"`
	Removed     map[string]facts.Items `json:"removed"`
	Kept        map[string]facts.Items `json:"kept"`
	ApplyCutOff bool                   `json:"applyCutOff,omitempty"`
	Superseded  bool                   `json:"superseded,omitempty"`
	Muted       bool                   `json:"muted,omitempty"`

	Unsure    map[string]facts.Unsure  `json:"unsure,omitempty"`
	Rescued   map[string]facts.Rescued `json:"rescued,omitempty"`
	Record    spec.RunRecord           `json:"record,omitzero"`
	Signers   signers                  `json:"signers,omitzero"`
	SpecDir   string                   `json:"specDir,omitempty"`
	BegunWith string                   `json:"begunWith,omitempty"`
}

func (r *run) save(runID string) saved {
	return saved{
		RunID: runID, Request: r.request, Plan: r.plan, Granted: r.granted, Approved: r.approved(),
		Status: r.status, Problems: r.problems, Current: r.current, Steps: r.journal.entries, Begun: r.journal.begun,
		Removed: r.results.removed, Kept: r.results.kept, ApplyCutOff: r.results.applyInterrupted, Superseded: r.state == superseded, Muted: r.outbox.muted,
		Unsure: r.results.unsure, Rescued: r.results.rescued, Record: r.record.RunRecord, Signers: r.signers, SpecDir: r.specDir, BegunWith: r.begunWith,
	}
}

func (r *run) restore(s saved) {
	r.request, r.plan, r.granted = s.Request, s.Plan.WithCache(), s.Granted
	if s.Superseded {
		r.state = superseded
	} else if s.Approved {
		r.state = executing
	}
	r.status, r.problems, r.current, r.journal = s.Status, s.Problems, s.Current, newJournal(s.Steps, s.Begun)
	r.results.removed, r.results.kept, r.results.applyInterrupted, r.outbox.muted = s.Removed, s.Kept, s.ApplyCutOff, s.Muted
	r.results.unsure = map[string]facts.Unsure{}
	maps.Copy(r.results.unsure, s.Unsure)
	maps.Copy(r.results.rescued, s.Rescued)
	r.signers, r.specDir, r.begunWith = s.Signers, s.SpecDir, s.BegunWith
	if !s.Record.StartedAt.IsZero() { // a checkpoint of v0.1.0 has none
		r.record.RunRecord = s.Record
	}
	r.described = position{s.Status, s.Current}
}

// maxPacked is just under Temporal's limit on a payload.
const maxPacked = 2000 << 10

// pack compresses, since the largest run's JSON is twice what one payload holds.
func pack[T saved | decision](value T) []byte {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(zipper).Encode(value), zipper.Close()); err != nil {
		panic(err) // it is plain data, written to memory
	}
	return packed.Bytes()
}

// mustUnpack panics at what it cannot read. Failing would lose the run, whereas
// a panic holds it for a worker of the version that wrote it.
func mustUnpack[T saved | decision](packed []byte) (value T) {
	unzipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		decoder := json.NewDecoder(unzipper)
		// A key that is passed over could be one that narrows the approval.
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&value)
	}
	if err != nil {
		panic(fmt.Sprintf("this worker cannot read what the run has stored: %v", err))
	}
	return value
}
