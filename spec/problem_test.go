package spec_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManualExplainsEveryProblemCode(t *testing.T) {
	find := func(file, pattern string) (codes []string) {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			codes = append(codes, string(match[1]))
		}
		require.NotEmpty(t, codes)
		return codes
	}
	assert.ElementsMatch(t, find("problem.go", `Code = "(.+)"`), find("../docs/troubleshooting.md", "(?m)^\\| `(.+?)`"))
}
