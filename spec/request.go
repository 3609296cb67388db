package spec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// Request is the input of a workflow, and of its retry and skip updates.
type Request struct {
	// Spec is a whole spec. It stays JSON until the worker has checked it, so
	// that a mistake in it gets the message that the command line would give.
	Spec json.RawMessage `json:"spec,omitempty"`
	// Cluster names a spec in the worker's spec folder, instead of Spec.
	Cluster string `json:"cluster,omitempty"`
	// File is where Cluster's spec is on the worker, if not in its folder. A worker allows it only if it allows Spec.
	// Together with Spec, it is the file that Spec was read from. Either way, setting protect in that file later stops the run.
	File string `json:"file,omitempty"`
	// Nodes are those that RemoveNode removes, by name or address.
	Nodes []string `json:"nodes,omitempty"`
	// Yes approves the first plan without asking. It never covers a plan that grew later.
	Yes bool `json:"yes,omitempty"`
	// Plan approves the plan with this digest without asking, and refuses the run if it has another.
	Plan string `json:"plan,omitempty"`
	// By and Reason say who asks, and why. They only go on the run's record.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// DryRun stops the run before approval.
	DryRun bool `json:"dryRun,omitempty"`
	// Skip lists the steps to skip, each as STEP, a hook's name, or STEP:NODE.
	Skip []string `json:"skip,omitempty"`
	// Dead lists nodes that will never answer again.
	Dead []string `json:"dead,omitempty"`
	// Live allows purging a host whose API server answers, although nothing
	// shows that it belongs to the cluster being removed.
	Live bool `json:"live,omitempty"`
	// MissingOK goes on although a name matches nothing, and nothing shows that the thing is gone.
	MissingOK bool `json:"missingOk,omitempty"`
	// Lose names data that may be lost although what uses it stays.
	Lose []string `json:"lose,omitempty"`
	// Expect is the UID that the cluster must have.
	Expect string `json:"expect,omitempty"`
	// Expired refuses the run unless a sweep would take the cluster. It needs Cluster and Expect.
	Expired bool `json:"expired,omitempty"`
	// Template names a template in the worker's spec folder, for a Cluster that has no spec. It implies Expired.
	Template string `json:"template,omitempty"`
}

// UnmarshalJSON refuses unknown keys: a misspelt dryRun must not start a real run.
func (r *Request) UnmarshalJSON(data []byte) error {
	type plain Request
	return decodeStrictly(data, (*plain)(r))
}

// Approval is the input of the approve update.
type Approval struct {
	// Plan, if set, is the digest in the report that was read. The approval
	// is refused when the run has planned something else since.
	Plan string `json:"plan,omitempty"`
	// Spec, if set, is the run's inline spec as it reads now. What it protects or
	// leaves out is honoured, and what it adds is not approved.
	Spec json.RawMessage `json:"spec,omitempty"`
	// Signature is one of [TextToSign], as ssh-keygen -Y sign writes it. A run whose spec has approval takes no approval without.
	Signature string `json:"signature,omitempty"`
	// By and Reason say who approves, and why. They only go on the run's record, where a signer's name replaces By.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// UnmarshalJSON refuses unknown keys, since a misspelt plan would approve any.
func (a *Approval) UnmarshalJSON(data []byte) error {
	type plain Approval
	return decodeStrictly(data, (*plain)(a))
}

func decodeStrictly[T any](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		keys := keysOf(reflect.TypeFor[T]())
		last := len(keys) - 1
		return fmt.Errorf("%w; the input is an object with the keys %s and %s", err, strings.Join(keys[:last], ", "), keys[last])
	}
	return nil
}
