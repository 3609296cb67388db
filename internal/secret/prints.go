package secret

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/prose"
)

// Prints are the fingerprints of secrets. They find one in a text when its source is gone, and may be stored.
type Prints struct {
	Salt string `json:"salt,omitempty"`
	// Packed holds, for each line of a secret, its length and a part of a salted digest of its beginning.
	Packed []byte `json:"packed,omitempty"`
}

const (
	printSize = 8
	// maxPrints keeps them under 100 KiB of JSON.
	maxPrints = 8192
	// hashed is how much of a long secret is looked for, which bounds the work for each byte of text.
	hashed = 32
	// guessable secrets are shorter than this. Their prints keep only 16 bits, so a match cannot confirm a guess.
	guessable = 16
)

type digest [printSize - 2]byte

func (p Prints) digest(beginning string) (d digest) {
	sum := sha256.Sum256([]byte(p.Salt + beginning))
	if len(beginning) < guessable {
		return digest{sum[0], sum[1]}
	}
	copy(d[:], sum[:])
	return d
}

// PrintsOf takes the sets in order, and within each the short lines, such as passwords, before the long.
func PrintsOf(salt string, sets ...Set) Prints {
	p, seen := Prints{Salt: salt}, Set{}
	for _, s := range sets {
		for _, line := range slices.SortedFunc(maps.Keys(s), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }) {
			if s[line] && !seen[line] {
				seen[line] = true
				d := p.digest(line[:min(len(line), hashed)])
				p.Packed = append(binary.BigEndian.AppendUint16(p.Packed, uint16(min(len(line), math.MaxUint16))), d[:]...)
			}
		}
	}
	return p.First(maxPrints)
}

// First returns at most n of the prints.
func (p Prints) First(n int) Prints {
	if len(p.Packed) == 0 {
		return Prints{}
	}
	p.Packed = p.Packed[:min(len(p.Packed), n*printSize)]
	return p
}

var (
	base64Word = regexp.MustCompile(`[A-Za-z0-9+/]{6,}`)
	unquote    = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\n`, " ")
)

// Recall learns each secret in text that has one of the prints, in any spelling that Add knows.
func (s Set) Recall(p Prints, text string) {
	lengths := s.unknown(p)
	if len(lengths) == 0 {
		return
	}
	readings := Set{prose.OneLine(text): true, prose.OneLine(unquote.Replace(text)): true}
	for word := range strings.FieldsSeq(text) {
		if plain, err := url.QueryUnescape(word); err == nil && plain != word {
			readings[plain] = true
		}
	}
	for reading := range readings {
		s.find(p, lengths, reading)
	}
	for _, word := range base64Word.FindAllString(text, -1) {
		if plain, err := base64.RawStdEncoding.DecodeString(word); err == nil && s.find(p, lengths, prose.OneLine(string(plain))) {
			s.Add(word)
		}
	}
}

// unknown maps the length that was hashed, and then the digest, to the lengths of the secrets that s lacks.
func (s Set) unknown(p Prints) map[int]map[digest][]int {
	known := map[string]bool{}
	for packed := range slices.Chunk(PrintsOf(p.Salt, s).Packed, printSize) {
		known[string(packed)] = true
	}
	lengths := map[int]map[digest][]int{}
	for packed := range slices.Chunk(p.Packed, printSize) {
		length, d := int(binary.BigEndian.Uint16(packed)), digest(packed[2:])
		// Two long secrets may begin alike, so only a short one's print shows that it is known.
		if known[string(packed)] && length <= hashed {
			continue
		}
		n := min(length, hashed)
		if lengths[n] == nil {
			lengths[n] = map[digest][]int{}
		}
		lengths[n][d] = append(lengths[n][d], length)
	}
	return lengths
}

func (s Set) find(p Prints, lengths map[int]map[digest][]int, text string) (found bool) {
	for n, digests := range lengths {
		for at := 0; at+n <= len(text); at++ {
			for _, length := range digests[p.digest(text[at:at+n])] {
				s.Add(text[at:min(at+length, len(text))])
				found = true
			}
		}
	}
	return found
}
