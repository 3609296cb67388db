package cli

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

const encryptionVariable = "TF_ENCRYPTION"

// encrypted reports whether OpenTofu may be encrypting the state. Then no file of ours holds it in the clear.
func (r *Runner) encrypted() bool { return r.Config.Encrypts() || r.env[encryptionVariable] != "" }

// encryptPlan has OpenTofu encrypt the plan file, which holds the whole state, although the user's configuration
// may encrypt only the state. The key is in this process alone, so a file that a crash leaves is of no use to anyone.
func (r *Runner) encryptPlan(env map[string]string) {
	if r.planKey == "" {
		r.planKey = rand.Text() + rand.Text()
		r.Secrets.Add(r.planKey)
	}
	theirs := env[encryptionVariable]
	if strings.HasPrefix(strings.TrimSpace(theirs), "{") { // which is how OpenTofu tells JSON
		env[encryptionVariable] = planEncryptionInJSON(theirs, r.planKey)
	} else {
		env[encryptionVariable] = planEncryptionInHCL(theirs, r.planKey)
	}
}

// The key is random, so it gets the fewest iterations that OpenTofu allows.
const (
	planEncryptionHCL = `
key_provider "pbkdf2" "sundown_plan" {
  passphrase = %q
  iterations = 200000
}
method "aes_gcm" "sundown_plan" { keys = key_provider.pbkdf2.sundown_plan }
plan { method = method.aes_gcm.sundown_plan }
`
	planEncryptionJSON = `"key_provider": {"pbkdf2": {"sundown_plan": {"passphrase": %q, "iterations": 200000}}},
"method": {"aes_gcm": {"sundown_plan": {"keys": "${key_provider.pbkdf2.sundown_plan}"}}},
"plan": {"method": "method.aes_gcm.sundown_plan"}`
)

// planEncryptionInHCL replaces the plan block. What does not parse is left for OpenTofu to report.
func planEncryptionInHCL(theirs, key string) string {
	file, diags := hclwrite.ParseConfig([]byte(theirs), encryptionVariable, hcl.InitialPos)
	if diags.HasErrors() {
		return theirs
	}
	if plan := file.Body().FirstMatchingBlock("plan", nil); plan != nil {
		file.Body().RemoveBlock(plan)
	}
	return string(file.Bytes()) + fmt.Sprintf(planEncryptionHCL, key)
}

// planEncryptionInJSON does the same. In HCL's JSON, a key that is repeated adds blocks.
func planEncryptionInJSON(theirs, key string) string {
	var blocks map[string]json.RawMessage
	if json.Unmarshal([]byte(theirs), &blocks) != nil {
		return theirs
	}
	delete(blocks, "plan")
	members := []string{fmt.Sprintf(planEncryptionJSON, key)}
	for name, block := range blocks {
		members = append(members, fmt.Sprintf("%q: %s", name, block))
	}
	return "{" + strings.Join(members, ",\n") + "}"
}
