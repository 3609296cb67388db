package upgrade_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// wording are the keys whose text is for people. A release may reword it, but not drop it.
var wording = []string{"message", "fix", "detail", "reason", "notes"}

// lost lists what the JSON was holds and the JSON now does not. A new key is no loss.
func lost(was, now []byte) []string {
	var before, after any
	if json.Unmarshal(was, &before) != nil || json.Unmarshal(now, &after) != nil {
		return []string{fmt.Sprintf("not JSON: %.80q or %.80q", was, now)}
	}
	return lostAt("", before, after)
}

func lostAt(path string, was, now any) (losses []string) {
	switch was := was.(type) {
	case nil:
		return nil
	case map[string]any:
		now, _ := now.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(was)) {
			if !slices.Contains(wording, key) || isEmpty(now[key]) {
				losses = append(losses, lostAt(path+"."+key, was[key], now[key])...)
			}
		}
		return losses
	case []any:
		if now, _ := now.([]any); len(now) == len(was) {
			for i := range was {
				losses = append(losses, lostAt(fmt.Sprintf("%s[%d]", path, i), was[i], now[i])...)
			}
			return losses
		}
	default:
		if was == now || now == nil && isEmpty(was) {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s was %v, and is %v", path, was, now)}
}

func isEmpty(value any) bool {
	list, isList := value.([]any)
	return isList && len(list) == 0 || value == nil || value == "" || value == false || value == 0.0
}

func TestOnlyWhatIsGoneOrChangedCountsAsLost(t *testing.T) {
	const was = `{"a": [{"b": 1}], "c": "", "fix": "do this"}`
	for now, want := range map[string][]string{
		`{"a": [{"b": 1, "new": 2}], "fix": "do that"}`: nil,
		`{"a": [{"renamed": 1}], "fix": "do this"}`:     {".a[0].b was 1, and is <nil>"},
		`{"a": [{"b": "1"}], "c": "x", "fix": "f"}`:     {".a[0].b was 1, and is 1", ".c was , and is x"},
		`{"a": [], "fix": ""}`:                          {".a was [map[b:1]], and is []", ".fix was do this, and is "},
	} {
		assert.Equal(t, want, lost([]byte(was), []byte(now)), now)
	}
}
