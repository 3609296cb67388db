package facts

import "time"

// Signer is a key that may approve a plan.
type Signer struct {
	// Name is the first principal on the key's line.
	Name string `json:"name"`
	// Person is the same for all lines that share a principal or a key.
	Person int `json:"person"`
	// Key is the SHA256 fingerprint, as ssh-keygen prints it.
	Key         string    `json:"key"`
	ValidAfter  time.Time `json:"validAfter,omitzero"`
	ValidBefore time.Time `json:"validBefore,omitzero"`
}

// ValidAt reports whether the key may sign at that time.
func (s Signer) ValidAt(t time.Time) bool {
	return !t.Before(s.ValidAfter) && (s.ValidBefore.IsZero() || !t.After(s.ValidBefore))
}

// People counts the different people among signers.
func People(signers []Signer) int {
	people := map[int]bool{}
	for _, s := range signers {
		people[s.Person] = true
	}
	return len(people)
}

// Signature is one that is good for its text.
type Signature struct {
	// Key is the fingerprint of the key that made it.
	Key string `json:"key,omitempty"`
	// Armored is written out afresh, so that ssh-keygen reads it however it was sent.
	Armored string `json:"armored,omitempty"`
}
