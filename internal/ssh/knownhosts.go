package ssh

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/spec"
)

// trust says how a host's key is checked.
type trust struct {
	name      string   // the host, as known_hosts writes it
	principal string   // the host, as its certificate names it
	files     []string // new keys go into the first
	acceptNew bool
}

// The markers that a known_hosts line can begin with.
const (
	plainKey  = ""
	authority = "@cert-authority"
	revoked   = "@revoked"
)

// record is a known_hosts line about the host in question.
type record struct {
	marker string
	key    ssh.PublicKey
	file   string
	line   int
}

type records []record

// load finds the host's lines. The knownhosts package is not used for this: it
// misses a line that follows a BOM or is in another letter case, and a missed
// line would let accept-new take a changed key for a new one.
func (t trust) load() (records, error) {
	var found records
	for _, file := range t.files {
		text, err := readText(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, spec.Problem{
				Code:    spec.CodeSSHConfig,
				Message: "cannot read the known hosts: " + err.Error(),
				Fix:     "make it a readable text file, or set ssh.knownHosts to one",
			}
		}
		for i, line := range strings.Split(text, "\n") {
			r, fields := record{file: file, line: i + 1}, strings.Fields(line)
			if len(fields) > 0 && fields[0][0] == '@' {
				r.marker, fields = strings.ToLower(fields[0]), fields[1:]
			}
			if len(fields) < 3 || fields[0][0] == '#' || !t.namedBy(fields[0], r.marker) {
				continue
			}
			// Like ssh, pass over a key that cannot be read.
			if r.key, _, _, _, err = ssh.ParseAuthorizedKey([]byte(fields[1] + " " + fields[2])); err == nil {
				found = append(found, r)
			}
		}
	}
	return found, nil
}

func (t trust) namedBy(hosts, marker string) bool {
	if hashed, ok := strings.CutPrefix(hosts, "|1|"); ok {
		encodedSalt, sum, _ := strings.Cut(hashed, "|")
		salt, _ := base64.StdEncoding.DecodeString(encodedSalt) // a bad salt matches nothing
		mac := hmac.New(sha1.New, salt)
		mac.Write([]byte(t.name))
		return sum == base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	patterns := strings.Split(hosts, ",")
	// An authority or a revocation for a host holds on all its ports.
	return matchList(patterns, t.name) || marker != plainKey && matchList(patterns, t.principal)
}

func (rs records) marked(marker string) records {
	return slices.DeleteFunc(slices.Clone(rs), func(r record) bool { return r.marker != marker })
}

func (rs records) has(marker string, key ssh.PublicKey) bool {
	return slices.ContainsFunc(rs, func(r record) bool { return r.marker == marker && fingerprint(r.key) == fingerprint(key) })
}

// algorithms puts first the kinds of key that are on record. A host has several
// keys, and would otherwise show one that looks like a change.
func (rs records) algorithms() []string {
	var algorithms []string
	if len(rs.marked(authority)) > 0 {
		algorithms = []string{
			ssh.CertAlgoED25519v01, ssh.CertAlgoECDSA256v01, ssh.CertAlgoECDSA384v01, ssh.CertAlgoECDSA521v01,
			ssh.CertAlgoRSASHA512v01, ssh.CertAlgoRSASHA256v01,
		}
	}
	for _, r := range rs.marked(plainKey) {
		if r.key.Type() == ssh.KeyAlgoRSA {
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		algorithms = append(algorithms, r.key.Type())
	}
	return append(algorithms, ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
		ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
}

// bare returns the key inside a certificate, which stays when that is renewed.
func bare(key ssh.PublicKey) ssh.PublicKey {
	if cert, ok := key.(*ssh.Certificate); ok {
		return cert.Key
	}
	return key
}

func fingerprint(key ssh.PublicKey) string { return ssh.FingerprintSHA256(bare(key)) }

func (h *hop) checkHostKey(known records, key ssh.PublicKey) error {
	err := h.judge(known, key)
	if !h.trust.acceptNew || !isUnknown(err) {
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

func isUnknown(err error) bool {
	problem, ok := errors.AsType[spec.Problem](err)
	return ok && problem.Code == spec.CodeHostKeyUnknown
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
				Quote(h.trust.name), Quote(old.file)),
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
	if err := h.judge(known, key); !isUnknown(err) {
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
