package spec

import "time"

// Skip is a step that will not be taken, on one node or at all.
type Skip struct {
	Step   Step   `json:"step"`
	Node   string `json:"node"`
	Reason string `json:"reason"`
}

// Selection is the nodes that a step is for: those of a hook's role, for example, or those whose snapshots would be lost.
type Selection struct {
	Step       Step     `json:"step"`
	Nodes      []string `json:"nodes"`
	NodesTotal int      `json:"nodesTotal"`
}

// StepReport is one step, on one node or on the cluster as a whole.
type StepReport struct {
	Step    Step    `json:"step"`
	Node    string  `json:"node"`
	Outcome Outcome `json:"outcome"`
	// Detail says why it was skipped, or what it had to do.
	Detail string `json:"detail,omitempty"`
	// Output is the end of what a hook printed when it succeeded, without the secrets that Sundown knows.
	Output    string    `json:"output,omitempty"`
	StartedAt time.Time `json:"startedAt"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
	// Attempts counts how often it was started, by Temporal's retries or by a resume.
	Attempts int `json:"attempts,omitempty"`
	// Failures are the attempts that failed or were interrupted. If capped, they are the first and the latest.
	Failures      []Failure `json:"failures,omitempty"`
	FailuresTotal int       `json:"failuresTotal,omitempty"`
}

// Failure is how one attempt at a step ended.
type Failure struct {
	// Time is when it failed or, if its process died, when that was noticed.
	Time    time.Time `json:"time"`
	Code    Code      `json:"code"`
	Message string    `json:"message"`
	// Command is what a hook ran in this attempt.
	Command Command `json:"command,omitempty"`
}

// Tally counts the StepReports of one step by outcome.
type Tally struct {
	Step      Step `json:"step"`
	Running   int  `json:"running"`
	Done      int  `json:"done"`
	Failed    int  `json:"failed"`
	Skipped   int  `json:"skipped"`
	Cancelled int  `json:"cancelled"`
	// StartedAt is the first start, and EndedAt the latest end so far.
	StartedAt time.Time `json:"startedAt"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
}

// Outcome is how a step went.
type Outcome string

// The outcomes.
const (
	OutcomeRunning   Outcome = "running"
	OutcomeDone      Outcome = "done"
	OutcomeFailed    Outcome = "failed"
	OutcomeSkipped   Outcome = "skipped"
	OutcomeCancelled Outcome = "cancelled"
)
