package ssh

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// keyring holds the keys whose passphrase was given.
type keyring struct {
	mu   sync.Mutex
	keys map[string]ssh.Signer // by file
}

// Unlock asks once for the passphrase of each encrypted key that these hosts
// need and the agent does not hold, and keeps the key in memory. An empty
// answer leaves that key locked. A host's Address may be empty.
func (p *Pool) Unlock(hosts []facts.Access, ask func(keyFile string) ([]byte, error)) error {
	asked := map[string]bool{}
	for _, access := range hosts {
		node, err := route(access)
		if err != nil {
			continue // preflight reports it, together with every other fault
		}
		for h := node; h != nil; h = h.via {
			texts, _ := h.identity.fetchInline(p.life) // as above
			ctx, cancel := context.WithTimeout(p.life, h.timeout)
			locked := p.unlocked.credentials(ctx, h.identity, texts).locked
			cancel()
			for _, file := range locked {
				if asked[file] {
					continue
				}
				asked[file] = true
				if err := p.unlocked.unlock(file, texts, ask); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (k *keyring) unlock(file string, texts inline, ask func(string) ([]byte, error)) error {
	passphrase, err := ask(file)
	if err != nil || len(passphrase) == 0 {
		return err
	}
	text, err := texts.read(file)
	if err != nil {
		return unusableKey(file, err)
	}
	signer, err := ssh.ParsePrivateKeyWithPassphrase([]byte(text), passphrase)
	if errors.Is(err, x509.IncorrectPasswordError) {
		return spec.Problem{
			Code:    spec.CodeSSHKey,
			Message: "wrong passphrase for " + file,
			Fix:     fmt.Sprintf("try again, or load the key with `ssh-add %s`", prose.ShellWord(file)),
		}
	} else if err != nil {
		return unusableKey(file, err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.keys == nil {
		k.keys = map[string]ssh.Signer{}
	}
	k.keys[file] = signer
	return nil
}
