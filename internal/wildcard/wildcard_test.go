package wildcard

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// words returns every string of at most n of the letters.
func words(letters string, n int) []string {
	all := []string{""}
	for i := 0; len(all[i]) < n; i++ {
		for _, letter := range letters {
			all = append(all, all[i]+string(letter))
		}
	}
	return all
}

// The tests of ssh and signers compare with OpenSSH's programs.
func TestOnlyAStarAndAQuestionMarkAreSpecial(t *testing.T) {
	toRegexp, names := strings.NewReplacer(`\*`, ".*", `\?`, "."), words(`aA/[\`, 4)
	for _, pattern := range words(`a*?[\`, 4) {
		same := regexp.MustCompile("^" + toRegexp.Replace(regexp.QuoteMeta(pattern)) + "$")
		for _, name := range names {
			if want := same.MatchString(name); want != Match(pattern, name) {
				require.Failf(t, "wrong match", "%q against %q should be %t", name, pattern, want)
			}
		}
	}
}
