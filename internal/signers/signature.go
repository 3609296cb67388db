package signers

import (
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/spec"
)

// Sign returns the signature as ssh-keygen -Y sign writes it.
func Sign(text string, key ssh.Signer) (string, error) {
	signature, err := sshsig.Sign(strings.NewReader(text), key, sshsig.HashSHA512, spec.SignatureNamespace)
	if err != nil {
		return "", err
	}
	return string(sshsig.Armor(signature)), nil
}

// Verified is a signature that is good for its text.
type Verified struct {
	// Key is the SHA256 fingerprint of the key that made it.
	Key string `json:"key"`
	// Signature is written out afresh, so that ssh-keygen reads it however it was sent.
	Signature string `json:"signature"`
}

// Verify checks that the signature is one of this text. Whether its key may approve is for the caller to say.
func Verify(text, armored string) (Verified, error) {
	signature, err := sshsig.Unarmor([]byte(armored))
	if err != nil {
		return Verified{}, err
	}
	err = sshsig.Verify(strings.NewReader(text), signature, signature.PublicKey, signature.HashAlgorithm, spec.SignatureNamespace)
	if err != nil {
		return Verified{}, err
	}
	return Verified{Key: ssh.FingerprintSHA256(signature.PublicKey), Signature: string(sshsig.Armor(signature))}, nil
}
