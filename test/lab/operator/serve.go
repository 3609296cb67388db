package operator

import (
	"encoding/json"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/supervise"
)

// Serve starts `sundown serve`, and waits until it is ready. Port 0 is any free one.
func (s *Shell) Serve(port string, args ...string) *Process {
	s.T.Helper()
	p := s.Start(append([]string{"serve", "--port", port}, args...)...)
	p.Await("the worker is ready")
	return p
}

// Connection returns the variables that `sundown env` prints, as entries of an environment.
func (s *Shell) Connection() []string {
	s.T.Helper()
	var variables map[string]string
	require.NoError(s.T, json.Unmarshal([]byte(s.Run("env", "--json").Exits(0).Stdout), &variables))
	return supervise.EnvEntries(variables)
}
