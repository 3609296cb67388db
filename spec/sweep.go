package spec

import (
	"errors"
	"time"
)

// The defaults of a SweepRequest.
const (
	DefaultSweepMax  = 5
	DefaultSweepWarn = 24 * time.Hour
)

// SweepRequest is the input of the Sweep workflow.
type SweepRequest struct {
	// Execute starts the teardowns and sends the warnings. Without it a sweep only reports.
	Execute bool `json:"execute,omitempty"`
	// Max is the most teardowns that one pass begins.
	Max int `json:"max,omitempty"`
	// Warn is how long before its expiry a cluster is warned of.
	Warn Duration `json:"warn,omitempty"`
}

// UnmarshalJSON refuses unknown keys, and a max of 0, which could mean none or all.
func (r *SweepRequest) UnmarshalJSON(data []byte) error {
	type plain SweepRequest
	*r = SweepRequest{Max: DefaultSweepMax, Warn: Duration(DefaultSweepWarn)}
	if err := decodeStrictly(data, (*plain)(r)); err != nil {
		return err
	}
	return r.Validate()
}

// Validate checks a request whose defaults have been filled in.
func (r SweepRequest) Validate() error {
	switch {
	case r.Max < 1:
		return errors.New("max must be at least 1; to remove nothing, leave out execute")
	case r.Warn <= 0:
		return errors.New("warn must be more than zero, such as 24h")
	}
	return nil
}

// SweepReport is the result of one pass.
type SweepReport struct {
	Executed bool `json:"executed"`
	// Clusters are those that have an expiry or could not be read, the most urgent first.
	Clusters      []SweptCluster `json:"clusters"`
	ClustersTotal int            `json:"clustersTotal"`
	// WithoutExpiry names the specs that have none, and so are never swept.
	WithoutExpiry []string `json:"withoutExpiry,omitempty"`
}

// SweptCluster is what a sweep decided for one cluster.
type SweptCluster struct {
	Name string `json:"name"`
	UID  string `json:"uid,omitempty"`
	// Template is set when the expiry is an annotation in Rancher, and names the template that found it.
	Template string  `json:"template,omitempty"`
	Expires  Time    `json:"expires,omitzero"`
	Verdict  Verdict `json:"verdict"`
	// Reason explains the verdict, and Fix says what to do if it is an error.
	Reason string `json:"reason,omitempty"`
	Fix    string `json:"fix,omitempty"`
	// Warned is set once the webhook has accepted the warning of this expiry, or of this error.
	Warned bool `json:"warned,omitempty"`
}

// Verdict is what a sweep does about a cluster.
type Verdict string

// The verdicts.
const (
	// VerdictExpired is a cluster that a sweep with execute would tear down.
	VerdictExpired Verdict = "expired"
	// VerdictStarted is a cluster whose teardown this pass began.
	VerdictStarted Verdict = "started"
	// VerdictBusy is an expired cluster that already has a run.
	VerdictBusy Verdict = "busy"
	// VerdictRefused is an expired cluster whose teardown ended before it changed anything.
	VerdictRefused Verdict = "refused"
	// VerdictDeferred is an expired cluster that waits for the next pass, because this one reached max.
	VerdictDeferred  Verdict = "deferred"
	VerdictExpiring  Verdict = "expiring"
	VerdictUnexpired Verdict = "unexpired"
	VerdictProtected Verdict = "protected"
	// VerdictIgnored is an expiry that does not count for this cluster.
	VerdictIgnored Verdict = "ignored"
	// VerdictGone is a spec whose cluster no longer exists.
	VerdictGone Verdict = "gone"
	// VerdictError is a file, a server or an annotation that could not be read.
	VerdictError Verdict = "error"
)
