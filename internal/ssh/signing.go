package ssh

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// SigningKey returns the key in keyFile or, without one, the first in the agent and the usual files that has one of
// these fingerprints. It asks for the passphrase of an encrypted key, as Unlock does. The agent signs until ctx ends.
func (p *Pool) SigningKey(ctx context.Context, keyFile string, fingerprints []string, ask func(keyFile string) ([]byte, error)) (ssh.Signer, error) {
	allowed := func(key ssh.PublicKey) bool { return slices.Contains(fingerprints, ssh.FingerprintSHA256(key)) }
	fromAgent := sync.OnceValue(func() []ssh.Signer { return agentKeys(ctx, os.Getenv("SSH_AUTH_SOCK")) })
	if keyFile == "" {
		if key := lists.Find(fromAgent(), func(key ssh.Signer) bool { return allowed(key.PublicKey()) }); key != nil {
			return key, nil
		}
		keyFile = lists.Find(lists.Map(defaultKeyFiles, inHome), func(file string) bool {
			public := publicHalf(file)
			return public != nil && allowed(public)
		})
	}
	if keyFile == "" {
		return nil, fault.New(spec.CodeSignature, "if you are one of them, name your key with --identity, or load it with `ssh-add`",
			"neither the agent nor the usual key files have a key of this run's signers")
	}
	key, err := p.loadKey(keyFile, nil, fromAgent)
	if errors.Is(err, errLocked) {
		if err := p.unlockKey(keyFile, nil, ask); err != nil {
			return nil, err
		}
		key, err = p.loadKey(keyFile, nil, fromAgent)
	}
	if err != nil {
		problem := unusableKey(keyFile, err)
		if !errors.Is(err, errLocked) {
			problem.Fix = "give --identity a private key in OpenSSH or PEM format, or load the key with `ssh-add`"
		}
		return nil, problem
	}
	if !allowed(key.PublicKey()) {
		return nil, fault.New(spec.CodeSignature, "use a key that the signers file had when the run began",
			"the key in %s, %s, is not among this run's signers", keyFile, ssh.FingerprintSHA256(key.PublicKey()))
	}
	return key, nil
}

// publicHalf is nil if the file holds no private key.
func publicHalf(file string) ssh.PublicKey {
	text, _ := readText(file) // the parser refuses what could not be read
	key, err := ssh.ParsePrivateKey([]byte(text))
	if missing, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted {
		return missing.PublicKey
	} else if err != nil {
		return nil
	}
	return key.PublicKey()
}
