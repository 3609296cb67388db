package signers

import (
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/facts"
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

// Verify checks that the signature is one of this text. Whether its key may approve is for the caller to say.
func Verify(text, armored string) (facts.Signature, error) {
	signature, err := sshsig.Unarmor([]byte(armored))
	if err != nil {
		return facts.Signature{}, err
	}
	err = sshsig.Verify(strings.NewReader(text), signature, signature.PublicKey, signature.HashAlgorithm, spec.SignatureNamespace)
	if err != nil {
		return facts.Signature{}, err
	}
	return facts.Signature{Key: ssh.FingerprintSHA256(signature.PublicKey), Armored: string(sshsig.Armor(signature))}, nil
}
