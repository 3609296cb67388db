package spec

import "time"

// RunRecord says who started a run, who approved it, and with which options.
type RunRecord struct {
	// ID is the first of the run's ids in Temporal.
	ID        string    `json:"id"`
	StartedAt time.Time `json:"startedAt"`
	// EndedAt and Command are given only by `sundown history`.
	EndedAt time.Time `json:"endedAt,omitzero"`
	Command string    `json:"command,omitempty"`
	// Versions are those of the Sundown workers that started or resumed it.
	Versions []string `json:"versions,omitempty"`
	// Requests are the start and each resume. If capped, they still have every override.
	Requests      []RequestRecord `json:"requests,omitempty"`
	RequestsTotal int             `json:"requestsTotal,omitempty"`
	// Approvals are in the order in which they were given. If capped, they are the latest.
	Approvals      []ApprovalRecord `json:"approvals,omitempty"`
	ApprovalsTotal int              `json:"approvalsTotal,omitempty"`
}

// MaxReason is how many bytes of a reason a run keeps.
const MaxReason = 1000

// RequestRecord is the start of a run, or a resume.
type RequestRecord struct {
	Time time.Time `json:"time"`
	// By is whoever the request said that it came from. Nothing verifies it.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// The overrides are those of the Request that no earlier one had.
	Skip      []string `json:"skip,omitempty"`
	Dead      []string `json:"dead,omitempty"`
	Lose      []string `json:"lose,omitempty"`
	Live      bool     `json:"live,omitempty"`
	MissingOK bool     `json:"missingOk,omitempty"`
}

// ApprovalRecord is one person's approval of one plan.
type ApprovalRecord struct {
	Time time.Time `json:"time"`
	// By is the signer's name in the signers file if Verified is set. Otherwise it is whoever the approval said that it came from.
	By       string `json:"by,omitempty"`
	Verified bool   `json:"verified"`
	Reason   string `json:"reason,omitempty"`
	// Plan is the digest of the plan that was approved.
	Plan string `json:"plan"`
	// InAdvance is set if the request's yes or plan gave the approval, so that the run did not wait.
	InAdvance bool `json:"inAdvance,omitempty"`
	// Key is the fingerprint of the key that made Signature, which is one of Text.
	Key       string `json:"key,omitempty"`
	Text      string `json:"text,omitempty"`
	Signature string `json:"signature,omitempty"`
}
