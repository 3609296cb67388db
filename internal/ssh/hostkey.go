package ssh

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// admit checks the key that a host has shown against all that speaks of it. known is from before the connection.
func (h *hop) admit(ctx context.Context, known records, key ssh.PublicKey) (err error) {
	if err := h.checkNotRevoked(ctx, key); err != nil {
		return err
	}
	if h.proxied() { // the proxy may have listed the host as it started
		if known, err = h.trust.load(); err != nil {
			return err
		}
	}
	listed, err := h.askKnownHosts(ctx, key)
	if err != nil {
		return err
	}
	return h.checkHostKey(slices.Concat(known, listed), key)
}

func (h *hop) checkHostKey(known records, key ssh.PublicKey) error {
	err := h.verifyHostKey(known, key)
	if !h.trust.acceptNew || !fault.Is(err, spec.CodeHostKeyUnknown) {
		return err
	}
	if h.trust.files[0] == os.DevNull {
		return nil
	}
	err = h.recordHostKey(key)
	if _, named := errors.AsType[spec.Problem](err); err != nil && !named {
		return fault.New(spec.CodeSSHConfig, "set ssh.knownHosts to a file that can be written, or to /dev/null to trust keys for this run only",
			"cannot record the key of %s: %v", h, err)
	}
	return err
}

// verifyHostKey returns nil for a key that known_hosts trusts.
func (h *hop) verifyHostKey(known records, key ssh.PublicKey) error {
	cert, isCert := key.(*ssh.Certificate)
	if known.has(revoked, key) || isCert && known.has(revoked, cert.SignatureKey) {
		return fault.New(spec.CodeHostKeyChanged, "give the host a new key",
			"the key of %s, %s, is marked as revoked", h, fingerprint(key))
	}
	var certProblem string
	if isCert && cert.CertType == ssh.HostCert && known.has(authority, cert.SignatureKey) {
		// CheckCert knows no wildcards, so it is given the principal that matches.
		principal := h.trust.principal
		if i := slices.IndexFunc(cert.ValidPrincipals, func(pattern string) bool { return match(pattern, principal) }); i >= 0 {
			principal = cert.ValidPrincipals[i]
		}
		err := new(ssh.CertChecker).CheckCert(principal, cert)
		if err == nil {
			return nil
		}
		certProblem = fmt.Sprintf(", and its certificate is not valid (%v)", err)
	}
	if known.has(plainKey, key) || len(known.marked(plainKey)) == 0 && known.has(portlessKey, key) {
		return nil
	}
	if others := known.marked(plainKey); len(others) > 0 {
		old := others[0]
		problem := spec.Problem{
			Code:    spec.CodeHostKeyChanged,
			Message: fmt.Sprintf("the key of %s is %s, but %s:%d has %s", h, fingerprint(key), old.file, old.line, fingerprint(old.key)),
			Fix: fmt.Sprintf("make sure that this is the right host; if it was rebuilt, run `ssh-keygen -R %s -f %s` and pass --accept-new-host-keys",
				prose.ShellWord(h.trust.name), prose.ShellWord(old.file)),
		}
		if !slices.Contains(h.trust.files, old.file) {
			problem.Fix = "make sure that this is the right host; if it was rebuilt, have the KnownHostsCommand print its new key"
		}
		return problem
	}
	return fault.New(spec.CodeHostKeyUnknown, "if that is the host's key, pass --accept-new-host-keys or set `ssh.hostKeys: accept-new`",
		"the key of %s, %s %s, is not in %s%s", h, withoutCertificate(key).Type(), fingerprint(key), h.trust.files[0], certProblem)
}

// recordHostKey appends a new key. It looks again under a lock, since another login,
// or another process, may have recorded the host meanwhile.
func (h *hop) recordHostKey(key ssh.PublicKey) error {
	name := h.trust.files[0]
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	known, err := h.trust.load()
	if err != nil {
		return err
	}
	if err := h.verifyHostKey(known, key); !fault.Is(err, spec.CodeHostKeyUnknown) {
		return err
	}
	text, err := files.Read(name, files.MaxSSH)
	if err != nil {
		return err
	}
	line := h.trust.name + " " + string(ssh.MarshalAuthorizedKey(withoutCertificate(key)))
	if len(text) > 0 && text[len(text)-1] != '\n' {
		line = "\n" + line
	}
	_, err = file.WriteString(line)
	return err
}

// withoutCertificate returns the key inside a certificate, which stays when that is renewed.
func withoutCertificate(key ssh.PublicKey) ssh.PublicKey {
	if cert, ok := key.(*ssh.Certificate); ok {
		return cert.Key
	}
	return key
}

func fingerprint(key ssh.PublicKey) string { return ssh.FingerprintSHA256(withoutCertificate(key)) }
