package ssh

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// anyHost stands for a node whose address is not known yet. Only what is set for all hosts applies to it.
const anyHost = "node.invalid"

// Unlock asks once for the passphrase of each encrypted key that these hosts
// need and the agent does not hold, and keeps the key in memory. An empty
// answer leaves that key locked. A host's Address may be empty.
func (p *Pool) Unlock(hosts []facts.Access, ask func(keyFile string) ([]byte, error)) error {
	asked := map[string]bool{}
	for _, access := range hosts {
		access.Address = cmp.Or(access.Address, anyHost)
		node, err := p.route(p.lifetime, access, time.Time{})
		if err != nil {
			continue // preflight reports it, together with every other problem
		}
		for h := node; h != nil; h = h.via {
			texts, _ := p.fetchInline(p.lifetime, h.identity) // preflight reports this too
			ctx, cancel := context.WithTimeout(p.lifetime, h.timeout)
			locked := p.credentials(ctx, h.identity, texts).locked
			cancel()
			for _, file := range locked {
				if asked[file] {
					continue
				}
				asked[file] = true
				if err := p.unlockKey(file, texts, ask); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (p *Pool) unlockKey(file string, texts inline, ask func(string) ([]byte, error)) error {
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
		return fault.New(spec.CodeSSHKey, fmt.Sprintf("try again, or load the key with `ssh-add %s`", prose.ShellWord(file)),
			"wrong passphrase for %s", file)
	} else if err != nil {
		return unusableKey(file, err)
	}
	p.unlocked.Store(file, signer)
	return nil
}
