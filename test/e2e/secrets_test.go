package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

func TestAHookOnANodeCannotPrintRanchersTokenFromAFile(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	_, key, _ := strings.Cut(w.Rancher.Token, ":")
	w.Hosts[0].Run("echo saw " + key + " >/tmp/printed")
	file := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte(w.Rancher.Token), 0o600))
	w.EditSpec(func(s *spec.Spec) {
		s.Rancher.TokenFile = file
		s.Hooks = []spec.Hook{{Name: "leave", Before: spec.BeforeDrain, Run: "cat /tmp/printed; exit 1"}}
	})
	w.Vars = append(w.Vars, "RANCHER_TOKEN_KEY=")
	assert.Contains(t, w.Run("destroy", "--yes").Exits(4).Stderr, "saw (redacted)")
}
