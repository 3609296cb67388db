package activities

import (
	"context"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/signers"
)

// SignatureInput is a signature, and the text that it must be one of.
type SignatureInput struct {
	Text      string `json:"text"`
	Signature string `json:"signature"`
}

// VerifySignature returns the zero value for a signature that is not good. As an activity, its verdict is on record for any later release.
func (a *Activities) VerifySignature(_ context.Context, in SignatureInput) (facts.Signature, error) {
	verified, _ := signers.Verify(in.Text, in.Signature) // the library's reason would not help whoever signed
	return verified, nil
}
