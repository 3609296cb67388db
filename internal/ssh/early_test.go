package ssh

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestAnEarlyLoginServesOneFresh(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	w.pool.LogInEarly([]facts.Access{w.access(s), w.access(s)})
	w.awaitOpen(s, 1)
	require.NoError(t, w.login(w.access(s)))
	require.NoError(t, w.reuse(w.access(s), s, check))
	assert.EqualValues(t, 1, s.logins.Load())

	require.NoError(t, w.login(w.access(s)))
	assert.EqualValues(t, 2, s.logins.Load())
	w.awaitOpen(s, 1)
}

func TestAnEarlyLoginThatFailsIsReportedAndNotRepeated(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	stranger := w.access(s)
	stranger.SSH.User = "stranger"
	w.pool.LogInEarly([]facts.Access{stranger})
	w.refusal(w.login(stranger), spec.CodeSSHLogin)
	assert.EqualValues(t, 1, s.accepted.Load())
}
