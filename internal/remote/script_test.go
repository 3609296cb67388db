package remote

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shellOutput is for scripts that do nothing but print.
func shellOutput(script string) string {
	cmd := exec.Command("sh")
	cmd.Stdin = strings.NewReader(script)
	output, _ := cmd.Output() // as on a host, only the output counts
	return string(output)
}

const nest = `nest() { echo "a notice"; printf %s "$1" | sh; }`

func TestRecordsAreReadBetweenTheMarkers(t *testing.T) {
	const text = "it's \"$HOME\" !\n# \\ `x`"
	inner := Script("", Call{"say", "inner", text, text})
	records, err := parse("hostname from-a-login-script\n" + shellOutput(Script(nest, Call{"say", "hostname", "", "node1"}, Call{"nest", inner})))
	require.NoError(t, err)
	assert.Equal(t, Records{"hostname": {"": "node1"}, "inner": {text: text}}, records)

	records, err = parse("This account is currently not available.\n")
	require.NoError(t, err)
	assert.Nil(t, records)
}

func TestHalfAnAnswerIsAnError(t *testing.T) {
	half := Script("", Call{"say", "hostname", "", "node1"}, Call{"exit"})
	for _, script := range []string{half, Script(nest, Call{"nest", half})} {
		_, err := parse(shellOutput(script))
		require.Error(t, err, "half an answer could hide RKE2")
	}
}

func TestHalfAScriptDoesNotRun(t *testing.T) {
	script, _, _ := strings.Cut(Script("", Call{"echo", "first"}, Call{"echo", "second"}), "echo second")
	assert.Empty(t, shellOutput(script))
}
