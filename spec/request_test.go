package spec

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAMisspeltKeyOfAnInputIsAnsweredWithTheRightOnes(t *testing.T) {
	misspelt := []byte(`{"dry": true}`)
	assert.ErrorContains(t, json.Unmarshal(misspelt, new(Request)), "yes, plan, by, reason, dryRun, skip,")
	assert.ErrorContains(t, json.Unmarshal(misspelt, new(Approval)), "the keys plan, spec, signature, by and reason")
	assert.ErrorContains(t, json.Unmarshal(misspelt, new(SweepRequest)), "the keys execute, max and warn")
}
