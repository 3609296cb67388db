package plan

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Digest names what approving the plan allows. It is the same wherever the spec's folder is checked out.
func (p Plan) Digest(specDir string) string {
	if p.Format == 0 {
		return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", p.grants())))
	}
	p.Spec.Hooks = lists.Map(p.Spec.Hooks, func(h spec.Hook) spec.Hook {
		h.Dir = seenFrom(specDir, h.Dir)
		return h
	})
	// Long enough that nobody can make two plans that share it, one to show and one to run.
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", p.Spec.Name, p.Goal, p.Steps, p.grants())))
}

// seenFrom leaves a path such as /opt/hooks as it is, since that does not move with the checkout.
func seenFrom(dir, path string) string {
	top := func(path string) string { return strings.Split(strings.TrimPrefix(path, "/"), "/")[0] }
	if relative, err := filepath.Rel(dir, path); err == nil && top(dir) == top(path) {
		return relative
	}
	return path
}

// NotTheReviewedPlan refuses a plan whose digest is not the given one. It does not tell the new digest, which is for those who read the plan.
func NotTheReviewedPlan(digest string) spec.Problem {
	return spec.Problem{Code: spec.CodePlanChanged, Message: "the plan is not the one with the digest " + digest,
		Fix: "show the plan again, with the same flags as this run; review it, and use its digest"}
}
