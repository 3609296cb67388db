package facts

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/pem"
	"slices"
)

// CAs is a set of certificate fingerprints. It is a set because a CA file can
// be a bundle, as it is during a rotation.
type CAs []string

// ParseCAs returns the fingerprints of the certificates in a PEM bundle.
func ParseCAs(bundle []byte) CAs {
	var cas CAs
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			sum := sha256.Sum256(block.Bytes)
			cas = append(cas, hex.EncodeToString(sum[:]))
		}
	}
	slices.Sort(cas)
	return slices.Compact(cas)
}

// Contradict reports whether the two sets are known to belong to different clusters.
func (c CAs) Contradict(other CAs) bool {
	return len(c) > 0 && len(other) > 0 && !c.Match(other)
}

// Match reports whether two bundles are one cluster's: whether either holds all of the other. A rotation adds to a
// bundle, and a file may have more or less of a chain. A certificate in common is not enough, since it may be
// a company's root, under which each cluster has a CA of its own.
func (c CAs) Match(other CAs) bool {
	return len(c) > 0 && len(other) > 0 && (c.within(other) || other.within(c))
}

func (c CAs) within(other CAs) bool {
	return !slices.ContainsFunc(c, func(ca string) bool { return !slices.Contains(other, ca) })
}
