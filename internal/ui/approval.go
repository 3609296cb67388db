package ui

import (
	"fmt"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// digest ends a plan with what it takes to approve it.
func (p *page) digest(r spec.Report) {
	p.printf("\n%s %s", bold("Digest:"), line(r.Plan))
	if s := r.Signatures; s != nil && len(s.Signed) == 0 {
		p.printf("It needs %s, from among %s.", prose.Count(s.Need, "signature"), p.names(s.Unsigned))
	} else if s != nil {
		p.printf("It needs %s, and %s signed it.", prose.Count(s.Need, "signature"), p.names(s.Signed))
	}
}

func awaitedSignatures(r spec.Report) string {
	s, name := r.Signatures, line(r.Name)
	switch missing := s.Need - len(s.Signed); {
	case missing <= 0:
		return warn("Waiting for approval.") + fmt.Sprintf(" The plan is signed. Have a signer run `sundown approve %s` to start it.", name)
	case missing > len(s.Unsigned):
		return warn("Waiting for signatures,") + fmt.Sprintf(" but too few of the run's signers are left. Run `sundown cancel %s`, and start again.", name)
	default:
		return warn("Waiting for "+prose.Count(missing, "signature")+",") +
			fmt.Sprintf(" from among %s. Have them run `sundown approve %[2]s`, or run `sundown cancel %[2]s`.", line(prose.Few(s.Unsigned, 5)), name)
	}
}
