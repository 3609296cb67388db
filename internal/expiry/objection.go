package expiry

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sundown/sundown/spec"
)

// Objection says why the cluster of this name and UID may not be taken through
// this template, or through its own spec if that is "". It is nil if it may.
func Objection(swept []spec.SweptCluster, name, template, uid string) error {
	const fix = "nothing was changed; `sundown sweep` shows what has expired"
	i := slices.IndexFunc(swept, func(c spec.SweptCluster) bool { return c.Name == name && c.Template == template })
	if i < 0 {
		// A template that could not be read is listed under its own name.
		i = slices.IndexFunc(swept, func(c spec.SweptCluster) bool { return c.Name == template })
	}
	if i < 0 {
		return spec.Problem{Code: spec.CodeNotExpired, Message: name + " has no expiry", Fix: fix}
	}
	switch c := swept[i]; {
	case c.UID != "" && c.UID != uid:
		return spec.Problem{Code: spec.CodeIdentityChanged, Message: fmt.Sprintf("%s is now the cluster with UID %s, not %q", name, c.UID, uid), Fix: fix}
	case c.Verdict == spec.VerdictExpired:
		return nil
	case c.Verdict == spec.VerdictProtected:
		return spec.Problem{Code: spec.CodeProtected, Message: name + " is protected: " + c.Reason, Fix: fix}
	default:
		reason := cmp.Or(c.Reason, "it expires at "+time.Time(c.Expires).UTC().Format(time.RFC3339))
		return spec.Problem{Code: spec.CodeNotExpired, Message: name + " does not count as expired: " + reason, Fix: cmp.Or(c.Fix, fix)}
	}
}
