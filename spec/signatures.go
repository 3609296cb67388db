package spec

import "fmt"

// Signatures says who must sign a plan before it is carried out.
type Signatures struct {
	// Signers is an allowed_signers file of OpenSSH, with the name and public key of each person who may approve.
	Signers string `json:"signers"`
	// Need is how many different people must sign. Default: 1.
	Need int `json:"need,omitempty" jsonschema:"minimum=1,maximum=10"`
}

// Needed is Need, or its default.
func (s Signatures) Needed() int { return max(s.Need, 1) }

// SignaturesReport says whose signatures the run's plan needs.
type SignaturesReport struct {
	Need int `json:"need"`
	// Signed are the people who have signed it, and Unsigned those who still could.
	Signed   []string `json:"signed"`
	Unsigned []string `json:"unsigned"`
	// Keys are the fingerprints of all their keys.
	Keys []string `json:"keys"`
}

// SignatureNamespace is the namespace of an approval's signature, for ssh-keygen -Y.
const SignatureNamespace = "sundown"

// TextToSign is what a person signs to approve a plan, given a report's Name, Run.ID and Plan.
func TextToSign(cluster, run, plan string) string {
	return fmt.Sprintf("cluster %s\nrun %s\nplan %s\n", cluster, run, plan)
}
