package ssh

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

var defaultKeyFiles = []string{".ssh/id_ed25519", ".ssh/id_ecdsa", ".ssh/id_rsa"}

// identity says where the keys for one hop come from.
type identity struct {
	keyFiles       []string
	certFiles      []string
	useDefaults    bool   // also try the default key files
	identitiesOnly bool   // the agent may sign for the key files, and offer no other key
	agent          string // its socket
}

// credentials gathers what can be offered, in order: the named key files, the
// agent's keys, the default key files. The agent signs until ctx ends.
func (p *Pool) credentials(ctx context.Context, id identity, texts inline) *credentials {
	fromAgent := sync.OnceValue(func() []ssh.Signer { return agentKeys(ctx, id.agent) })
	c := &credentials{texts: texts}
	for _, file := range id.certFiles {
		c.addCertificate(file, true)
	}
	for _, file := range id.keyFiles {
		signer, err := p.loadKey(file, texts, fromAgent)
		c.addFile(file, signer, err, true)
	}
	if !id.identitiesOnly {
		for _, signer := range fromAgent() {
			c.add("the agent's key "+fingerprint(signer.PublicKey()), signer)
		}
	}
	if id.useDefaults {
		needed := len(c.offers)+len(c.locked) == 0
		for _, name := range defaultKeyFiles {
			if signer, err := p.loadKey(inHome(name), texts, fromAgent); !errors.Is(err, fs.ErrNotExist) {
				c.addFile(inHome(name), signer, err, needed)
			}
		}
	}
	c.offerCertificates()
	return c
}

var errLocked = errors.New("the key is encrypted")

// loadKey returns the key in a file. One that cannot be used as it is, being
// encrypted, on a hardware token or only the public half, may be in the agent.
func (p *Pool) loadKey(file string, texts inline, fromAgent func() []ssh.Signer) (ssh.Signer, error) {
	if signer, ok := p.unlocked.Load(file); ok {
		return signer.(ssh.Signer), nil
	}
	text, err := texts.read(file)
	if err == nil {
		var signer ssh.Signer
		if signer, err = ssh.ParsePrivateKey([]byte(text)); err == nil {
			return signer, nil
		}
	}
	var public ssh.PublicKey
	if missing, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		public, err = missing.PublicKey, errLocked
	}
	for _, name := range []string{file, file + ".pub"} {
		if public == nil {
			public, _ = texts.publicKey(name)
		}
	}
	if public == nil {
		return nil, err
	}
	if i := slices.IndexFunc(fromAgent(), func(s ssh.Signer) bool { return sameKey(s.PublicKey(), public) }); i >= 0 {
		return fromAgent()[i], nil
	}
	return nil, err
}

func sameKey(a, b ssh.PublicKey) bool { return slices.Equal(a.Marshal(), b.Marshal()) }

// agentKeys is empty if no agent answers: a stale SSH_AUTH_SOCK is common, and
// harmless where a key file will do.
func agentKeys(ctx context.Context, socket string) []ssh.Signer {
	if socket == "" {
		return nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	signers, _ := agent.NewClient(conn).Signers()
	return signers
}

func unusableKey(file string, err error) spec.Problem {
	problem := spec.Problem{Code: spec.CodeSSHKey, Fix: "set keyFile to a private key in OpenSSH or PEM format, or load the key with `ssh-add`"}
	pathErr, unreadable := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, errLocked):
		problem.Message = file + " is encrypted and the agent does not hold it"
		problem.Fix = fmt.Sprintf("run `ssh-add %s`, or run on a terminal to be asked for the passphrase", prose.ShellWord(file))
	case unreadable:
		problem.Message = fmt.Sprintf("%s cannot be read: %v", file, pathErr.Err)
	default:
		problem.Message = fmt.Sprintf("%s is not a usable private key (%v)", file, err)
	}
	return problem
}
