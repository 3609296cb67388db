package ssh

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

func (h *hop) checkHostKey(known records, key ssh.PublicKey) error {
	err := h.judge(known, key)
	if !h.trust.acceptNew || !fault.Is(err, spec.CodeHostKeyUnknown) {
		return err
	}
	if h.trust.files[0] == os.DevNull {
		return nil
	}
	err = h.accept(key)
	if _, named := errors.AsType[spec.Problem](err); err != nil && !named {
		return spec.Problem{
			Code:    spec.CodeSSHConfig,
			Message: fmt.Sprintf("cannot record the key of %s: %v", h, err),
			Fix:     "set ssh.knownHosts to a file that can be written, or to /dev/null to trust keys for this run only",
		}
	}
	return err
}

// judge returns nil for a key that the records vouch for.
func (h *hop) judge(known records, key ssh.PublicKey) error {
	cert, isCert := key.(*ssh.Certificate)
	if known.has(revoked, key) || isCert && known.has(revoked, cert.SignatureKey) {
		return spec.Problem{
			Code:    spec.CodeHostKeyChanged,
			Message: fmt.Sprintf("the key of %s, %s, is marked as revoked", h, fingerprint(key)),
			Fix:     "give the host a new key",
		}
	}
	var certFault string
	if isCert && cert.CertType == ssh.HostCert && known.has(authority, cert.SignatureKey) {
		err := new(ssh.CertChecker).CheckCert(h.trust.principal, cert)
		if err == nil {
			return nil
		}
		certFault = fmt.Sprintf(", and its certificate is not valid (%v)", err)
	}
	if known.has(plainKey, key) {
		return nil
	}
	if others := known.marked(plainKey); len(others) > 0 {
		old := others[0]
		return spec.Problem{
			Code:    spec.CodeHostKeyChanged,
			Message: fmt.Sprintf("the key of %s is %s, but %s:%d has %s", h, fingerprint(key), old.file, old.line, fingerprint(old.key)),
			Fix: fmt.Sprintf("make sure that this is the right host; if it was rebuilt, run `ssh-keygen -R %s -f %s` and pass --accept-new-host-keys",
				prose.ShellWord(h.trust.name), prose.ShellWord(old.file)),
		}
	}
	return spec.Problem{
		Code:    spec.CodeHostKeyUnknown,
		Message: fmt.Sprintf("the key of %s, %s %s, is not in %s%s", h, bare(key).Type(), fingerprint(key), h.trust.files[0], certFault),
		Fix:     "if that is the host's key, pass --accept-new-host-keys or set `ssh.hostKeys: accept-new`",
	}
}

// accept appends a new key. It looks again under a lock, since another login,
// or another process, may have recorded the host meanwhile.
func (h *hop) accept(key ssh.PublicKey) error {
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
	if err := h.judge(known, key); !fault.Is(err, spec.CodeHostKeyUnknown) {
		return err
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	line := h.trust.name + " " + string(ssh.MarshalAuthorizedKey(bare(key)))
	if len(text) > 0 && text[len(text)-1] != '\n' {
		line = "\n" + line
	}
	_, err = file.WriteString(line)
	return err
}

// bare returns the key inside a certificate, which stays when that is renewed.
func bare(key ssh.PublicKey) ssh.PublicKey {
	if cert, ok := key.(*ssh.Certificate); ok {
		return cert.Key
	}
	return key
}

func fingerprint(key ssh.PublicKey) string { return ssh.FingerprintSHA256(bare(key)) }
