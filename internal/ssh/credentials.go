package ssh

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// expiryWarning is how soon a certificate must expire to be worth a note.
const expiryWarning = time.Hour

// credentials are the keys and certificates for one login.
type credentials struct {
	texts  inline
	offers []offer
	// tried counts the offers made. After a login, the last of them is the one that worked.
	tried int
	// unusable says why other keys and certificates cannot be offered.
	unusable []spec.Problem
	// locked are the encrypted key files whose passphrases are worth asking for.
	locked []string
	certs  []certificate
}

type offer struct {
	name   string
	signer ssh.Signer
}

type certificate struct {
	*ssh.Certificate
	name string
}

func (c *credentials) add(name string, signer ssh.Signer) {
	if cert := asCertificate(signer.PublicKey()); cert != nil {
		name = fmt.Sprintf("the agent's certificate %q", cert.KeyId)
		if !c.checkValidity(certificate{cert, name}) {
			return
		}
	}
	if !slices.ContainsFunc(c.offers, func(o offer) bool { return sameKey(o.signer.PublicKey(), signer.PublicKey()) }) {
		c.offers = append(c.offers, offer{name, signer})
	}
}

// addFile takes the outcome of loading a key file.
func (c *credentials) addFile(file string, signer ssh.Signer, err error, needed bool) {
	if err == nil {
		c.add(file, signer)
		c.addCertificate(file+"-cert.pub", false)
		return
	}
	c.unusable = append(c.unusable, unusableKey(file, err))
	if needed && errors.Is(err, errLocked) {
		c.locked = append(c.locked, file)
	}
}

func (c *credentials) addCertificate(file string, named bool) {
	key, err := c.texts.publicKey(file)
	if !named && errors.Is(err, fs.ErrNotExist) {
		return
	}
	if cert, ok := key.(*ssh.Certificate); ok {
		c.certs = append(c.certs, certificate{cert, "the certificate " + file})
		return
	}
	c.cannotUse(file+" is not a readable SSH certificate", "set certFile to the -cert.pub file that was issued for the key")
}

func (c *credentials) cannotUse(message, fix string) {
	c.unusable = append(c.unusable, spec.Problem{Code: spec.CodeSSHKey, Message: message, Fix: fix})
}

// offerCertificates puts each certificate ahead of the plain keys, with the key that it belongs to.
func (c *credentials) offerCertificates() {
	var certified []offer
	for _, cert := range c.certs {
		i := slices.IndexFunc(c.offers, func(o offer) bool { return sameKey(o.signer.PublicKey(), cert.Key) })
		if i < 0 {
			c.cannotUse(cert.name+" belongs to none of the keys", "set keyFile to the key that it was issued for")
		} else if signer, err := ssh.NewCertSigner(cert.Certificate, c.offers[i].signer); err == nil && c.checkValidity(cert) {
			certified = append(certified, offer{cert.name, signer})
		}
	}
	c.offers = slices.Concat(certified, c.offers)
}

// checkValidity reports whether a certificate is valid now, and records why if it is not.
func (c *credentials) checkValidity(cert certificate) bool {
	now := uint64(time.Now().Unix())
	problem := spec.Problem{Code: spec.CodeSSHKey}
	switch {
	case now >= cert.ValidBefore:
		problem.Message, problem.Fix = cert.name+" expired at "+formatTime(cert.ValidBefore), "have the certificate issued again"
	case now+clockSkew < cert.ValidAfter:
		problem.Message, problem.Fix = cert.name+" is not valid until "+formatTime(cert.ValidAfter), "check this machine's clock"
	default:
		return true
	}
	c.unusable = slices.Insert(c.unusable, 0, problem)
	return false
}

// clockSkew, in seconds, leaves it to the host to check a certificate that was issued just now.
const clockSkew = 300

func formatTime(seconds uint64) string {
	return time.Unix(int64(min(seconds, math.MaxInt64)), 0).UTC().Format(time.RFC3339)
}

// asCertificate also works for an agent's keys, which are opaque blobs.
func asCertificate(key ssh.PublicKey) *ssh.Certificate {
	parsed, _ := ssh.ParsePublicKey(key.Marshal())
	cert, _ := parsed.(*ssh.Certificate)
	return cert
}

// next makes the offers one at a time, so that it is known which one worked.
func (c *credentials) next(server *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	if c.tried == len(c.offers) || !slices.Contains(server.AllowedMethods, "publickey") {
		return nil, nil
	}
	c.tried++
	return ssh.PublicKeys(c.offers[c.tried-1].signer), nil
}

// offered lists the keys that were offered to a host.
func (c *credentials) offered() string {
	if c.tried == 0 {
		return "any key: it allows no key logins"
	}
	return prose.Few(lists.Map(c.offers[:c.tried], func(o offer) string { return o.name }), 3)
}

// expiryNote returns a warning if the login used a certificate that expires soon.
func (c *credentials) expiryNote() string {
	if c.tried == 0 {
		return ""
	}
	used := c.offers[c.tried-1]
	cert := asCertificate(used.signer.PublicKey())
	if cert == nil || cert.ValidBefore > uint64(time.Now().Add(expiryWarning).Unix()) {
		return ""
	}
	return fmt.Sprintf("%s expires at %s; a run that has to log in again after that will block", used.name, formatTime(cert.ValidBefore))
}
