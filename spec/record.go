package spec

import (
	"fmt"
	"time"
)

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

// SignaturesReport says whose signatures the run's plan needs.
type SignaturesReport struct {
	Need int `json:"need"`
	// Signed are the people who have signed it, and Unsigned those who still could.
	Signed   []string `json:"signed"`
	Unsigned []string `json:"unsigned"`
	// Keys are the fingerprints of all their keys.
	Keys []string `json:"keys"`
}

// Signatures says who must sign a plan before it is carried out.
type Signatures struct {
	// Signers is an allowed_signers file of OpenSSH, with the name and public key of each person who may approve.
	Signers string `json:"signers"`
	// Need is how many different people must sign. Default: 1.
	Need int `json:"need,omitempty" jsonschema:"minimum=1,maximum=10"`
}

// Needed is Need, or its default.
func (s Signatures) Needed() int { return max(s.Need, 1) }

// SignatureNamespace is the namespace of an approval's signature, for ssh-keygen -Y.
const SignatureNamespace = "sundown"

// TextToSign is what a person signs to approve a plan, given a report's Name, Run.ID and Plan.
func TextToSign(cluster, run, plan string) string {
	return fmt.Sprintf("cluster %s\nrun %s\nplan %s\n", cluster, run, plan)
}
