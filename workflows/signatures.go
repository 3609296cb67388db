package workflows

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// signers says who must sign the run's plans.
type signers struct {
	Need    int            `json:"need,omitempty"`
	Allowed []facts.Signer `json:"allowed,omitempty"`
}

// tighten takes from a spec only what makes approval harder, so that no edit during a run gets round it.
func (s *signers) tighten(need int, allowed []facts.Signer) {
	if s.Need > 0 {
		allowed = lists.Filter(s.Allowed, func(old facts.Signer) bool {
			return slices.ContainsFunc(allowed, func(now facts.Signer) bool {
				return now.Key == old.Key && now.ValidAfter.Equal(old.ValidAfter) && now.ValidBefore.Equal(old.ValidBefore)
			})
		})
	}
	s.Need, s.Allowed = max(s.Need, need), allowed
}

// behind returns the line of the signers file that allows an approval, or the zero value.
func (s *signers) behind(approval spec.ApprovalRecord) facts.Signer {
	return lists.Find(s.Allowed, func(s facts.Signer) bool { return s.Key == approval.Key && s.ValidAt(approval.Time) })
}

// signed returns those who have signed the plan with this digest, and are still allowed to.
func (r *run) signed(digest string) []facts.Signer {
	approvals := lists.Filter(r.record.Approvals, func(a spec.ApprovalRecord) bool { return a.Verified && a.Plan == digest })
	return lists.Filter(lists.Map(approvals, r.signers.behind), func(s facts.Signer) bool { return s.Key != "" })
}

func (r *run) lacksSignatures(ctx workflow.Context) bool {
	return r.signers.Need > 0 && facts.People(r.signed(r.recordedDigest(ctx))) < r.signers.Need
}

// checkSignature fills in who signed the approval. It fails unless an allowed key has signed this cluster, this run and this plan.
func (r *run) checkSignature(ctx workflow.Context, signature string, approval *spec.ApprovalRecord) error {
	// Several times that of the longest RSA key.
	const longest = 16 << 10
	approval.Plan = r.recordedDigest(ctx)
	approval.Text = spec.TextToSign(r.plan.Spec.Name, r.record.ID, approval.Plan)
	checked, err := callLocal[facts.Signature](ctx, "Check the signature", act.VerifySignature,
		activities.SignatureInput{Text: approval.Text, Signature: signature[:min(len(signature), longest)]})
	approval.Key, approval.Signature = checked.Key, checked.Armored
	signer := r.signers.behind(*approval)
	switch {
	case err != nil:
		return err
	case checked.Key == "":
		return r.badSignature(fmt.Sprintf("that is no signature, in the namespace %s, of the text %q", spec.SignatureNamespace, approval.Text))
	case signer.Key == "":
		return r.badSignature("the key " + checked.Key + " is not among this run's signers, or is not valid now")
	}
	approval.By, approval.Verified = signer.Name, true
	return nil
}

func (r *run) badSignature(message string) error {
	return rejection(spec.Problem{Code: spec.CodeSignature, Message: message,
		Fix: fmt.Sprintf("have one of the signers run `sundown approve %s`", r.plan.Spec.Name)})
}

// signaturesReport is nil unless a plan needs signatures.
func (r *run) signaturesReport(digest string) *spec.SignaturesReport {
	if r.signers.Need == 0 {
		return nil
	}
	report := &spec.SignaturesReport{Need: r.signers.Need, Signed: []string{}, Unsigned: []string{}}
	named := map[int]bool{}
	name := func(names *[]string, people []facts.Signer) {
		for _, s := range people {
			if !named[s.Person] {
				*names, named[s.Person] = append(*names, s.Name), true
			}
		}
	}
	name(&report.Signed, r.signed(digest))
	name(&report.Unsigned, r.signers.Allowed)
	report.Keys = append([]string{}, lists.Distinct(lists.Map(r.signers.Allowed, func(s facts.Signer) string { return s.Key })...)...)
	return report
}
