package plan

import "github.com/sundown/sundown/spec"

// DecideFormat1 decides as v0.1.0 did. Its histories hold the facts and not the decision, so replaying one needs this.
func DecideFormat1(f Facts) (Plan, []spec.Problem) { return f.decide() }
