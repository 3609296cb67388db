package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func TestYesDoesNotApproveThePlanOfAnotherCommand(t *testing.T) {
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	require.NoError(t, err)
	defer screen.Close()
	f := (&app{stderr: screen}).newFollower((&runOptions{goal: plan.Teardown, request: spec.Request{Yes: true}}).namedJob("staging"))

	// There is no session, through which an approval would have to go.
	answered, err := f.seekApproval(t.Context(), spec.Report{Name: "staging", Status: spec.StatusWaiting, Plan: "theirs"})
	require.NoError(t, err)
	assert.False(t, answered)
}
