// Package signers reads OpenSSH's allowed_signers files, and makes and checks the signatures that ssh-keygen -Y does.
package signers

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/wildcard"
	"github.com/sundown/sundown/spec"
)

// maxKeys bounds what each resume writes into the run's history.
const maxKeys = 200

const lineFormat = "write a name and a public key on each line, as in: alice@example.com ssh-ed25519 AAAA…"

// entry is one line of the file.
type entry struct {
	facts.Signer
	principals []string
}

// Read returns the keys in the file that may approve a plan. It fails if, at that time, they belong to too few people.
func Read(rule spec.Signatures, now time.Time) ([]facts.Signer, error) {
	text, err := files.ReadText(rule.Signers, files.MaxSmall)
	if err != nil {
		return nil, fault.BadInput("approval.signers cannot be read: "+err.Error(), "name an allowed_signers file that the worker can read")
	}
	var entries []entry
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		e, applies, err := parseLine(line)
		if err != nil {
			return nil, fault.BadInput(fmt.Sprintf("%s:%d: %v", rule.Signers, i+1, err), lineFormat)
		}
		if applies {
			entries = add(entries, e, i)
		}
		if len(entries) > maxKeys {
			return nil, fault.BadInput(fmt.Sprintf("%s has more than %d keys", rule.Signers, maxKeys), "list only those who may approve this cluster's runs")
		}
	}
	all := lists.Map(entries, func(e entry) facts.Signer { return e.Signer })
	if people := facts.People(lists.Filter(all, func(s facts.Signer) bool { return s.ValidAt(now) })); people < rule.Needed() {
		return nil, fault.BadInput(fmt.Sprintf("approval.need is %d, and the number of people in %s who can sign is %d", rule.Needed(), rule.Signers, people),
			"add a line for each; lines that share a name or a key are one person, and those for a certificate authority, another namespace or another time do not count")
	}
	return all, nil
}

// add makes one person of the new entry and all who share a principal or a key with it.
func add(entries []entry, e entry, person int) []entry {
	same := map[int]bool{}
	for _, other := range entries {
		shared := slices.ContainsFunc(other.principals, func(p string) bool { return slices.Contains(e.principals, p) })
		same[other.Person] = same[other.Person] || shared || other.Key == e.Key
	}
	for i := range entries {
		if same[entries[i].Person] {
			entries[i].Person = person
		}
	}
	e.Person = person
	return append(entries, e)
}

var principalsAndRest = regexp.MustCompile(`^(?:"([^"]+)"|([^"\s]+))\s+(.+)$`)

// parseLine also reports whether the line is one for Sundown's signatures.
func parseLine(line string) (e entry, applies bool, err error) {
	// The message does not quote the line, which could be part of a private key.
	notALine := errors.New("this is not a name followed by a public key")
	fields := principalsAndRest.FindStringSubmatch(line)
	if fields == nil {
		return e, false, notALine
	}
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(fields[3]))
	names := lists.Filter(strings.Split(fields[1]+fields[2], ","), func(name string) bool { return name != "" && name[0] != '!' })
	if err != nil || len(names) == 0 {
		return e, false, notALine
	}
	e.Name, e.Key, e.principals, applies = names[0], ssh.FingerprintSHA256(key), lists.Map(names, strings.ToLower), true
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		switch value = strings.Trim(value, `"`); strings.ToLower(name) {
		case "cert-authority":
			applies = false
		case "namespaces":
			applies = applies && wildcard.MatchList(value, spec.SignatureNamespace)
		case "valid-after":
			e.ValidAfter, err = parseTime(value)
		case "valid-before":
			e.ValidBefore, err = parseTime(value)
		default:
			err = fmt.Errorf("%.40q is neither a key's type nor an option that OpenSSH knows", name)
		}
		if err != nil {
			return e, false, err
		}
	}
	return e, applies, nil
}

// parseTime reads a time as ssh-keygen does: it is local, unless it ends in Z or UTC.
func parseTime(text string) (time.Time, error) {
	const layout = "20060102150405"
	digits, zone := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "Z"), "UTC"), time.Local
	if len(digits) < len(text) {
		zone = time.UTC
	}
	t, err := time.ParseInLocation(layout[:min(len(digits), len(layout))], digits, zone)
	if err != nil || !slices.Contains([]int{8, 12, 14}, len(digits)) {
		return t, fmt.Errorf("the time %.40q is not written as YYYYMMDD or YYYYMMDDHHMM, with Z at the end for UTC", text)
	}
	return t.UTC(), nil
}
