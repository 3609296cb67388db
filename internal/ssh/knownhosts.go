package ssh

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/wildcard"
	"github.com/sundown/sundown/spec"
)

// trust says how a host's key is checked.
type trust struct {
	name      string   // the host, as known_hosts writes it
	principal string   // the host, as its certificate names it
	files     []string // new keys go into the first
	command   string   // KnownHostsCommand, with its tokens
	acceptNew bool
	// revocations are the files of RevokedHostKeys.
	revocations []string
}

// The markers that a known_hosts line can begin with.
const (
	plainKey  = ""
	authority = "@cert-authority"
	revoked   = "@revoked"
	// portlessKey is our own, for a plain key of the host that is listed without its port. It can admit a host, but not refuse one.
	portlessKey = "portless"
)

// record is a known_hosts line about the host in question.
type record struct {
	marker string
	key    ssh.PublicKey
	file   string
	line   int
}

type records []record

// load finds the host's lines. The knownhosts package reads only paths, so it cannot be given decoded text. It
// also misses lines that ssh finds (in another letter case, or by a wildcard on a port other than 22), which would
// let accept-new take a changed key for a new one, and it accepts an authority's own key as a host key.
func (t trust) load() (records, error) {
	var found records
	for _, file := range t.files {
		text, err := readText(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fault.New(spec.CodeSSHConfig, "make it a readable text file, or set ssh.knownHosts to one",
				"cannot read the known hosts: %v", err)
		}
		found = append(found, t.parse(file, text)...)
	}
	return found, nil
}

func (t trust) parse(file, text string) (found records) {
	for i, line := range strings.Split(text, "\n") {
		r, fields := record{file: file, line: i + 1}, strings.Fields(line)
		if len(fields) > 0 && fields[0][0] == '@' {
			r.marker, fields = strings.ToLower(fields[0]), fields[1:]
		}
		switch {
		case len(fields) < 3 || fields[0][0] == '#':
			continue
		case listsHost(fields[0], t.name):
		case t.name == t.principal || !listsHost(fields[0], t.principal):
			continue
		case r.marker == plainKey: // an authority or a revocation for a host holds on all its ports
			r.marker = portlessKey
		}
		// Like ssh, skip a key that cannot be read.
		var err error
		if r.key, _, _, _, err = ssh.ParseAuthorizedKey([]byte(fields[1] + " " + fields[2])); err == nil {
			found = append(found, r)
		}
	}
	return found
}

func listsHost(hosts, name string) bool {
	if hashed, ok := strings.CutPrefix(hosts, "|1|"); ok {
		encodedSalt, sum, _ := strings.Cut(hashed, "|")
		salt, _ := base64.StdEncoding.DecodeString(encodedSalt) // a bad salt matches nothing
		mac := hmac.New(sha1.New, salt)
		mac.Write([]byte(name))
		return sum == base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	return wildcard.MatchList(strings.ToLower(hosts), strings.ToLower(name))
}

func (rs records) marked(marker string) records {
	return lists.Filter(rs, func(r record) bool { return r.marker == marker })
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
	for _, r := range slices.Concat(rs.marked(plainKey), rs.marked(portlessKey)) {
		if r.key.Type() == ssh.KeyAlgoRSA {
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		algorithms = append(algorithms, r.key.Type())
	}
	return append(algorithms, ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
		ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
}

// match applies a pattern to a host's name, in which letter case does not count.
func match(pattern, name string) bool {
	return wildcard.Match(strings.ToLower(pattern), strings.ToLower(name))
}
