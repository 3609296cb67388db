package operator

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
)

// Result is how a process ended.
type Result struct {
	T              testing.TB
	Code           int
	Stdout, Stderr string
}

// Exits ends the test unless the command ended with this code.
func (r Result) Exits(code int) Result {
	r.T.Helper()
	require.Equal(r.T, code, r.Code, "exit code")
	return r
}

// Report reads what --json printed.
func (r Result) Report() spec.Report {
	r.T.Helper()
	var report spec.Report
	require.NoError(r.T, json.Unmarshal([]byte(r.Stdout), &report))
	return report
}

// Problems returns the report's problems as "node code", or "code" for the cluster's own.
func (r Result) Problems() []string {
	r.T.Helper()
	var problems []string
	for _, p := range r.Report().Problems {
		problems = append(problems, strings.TrimSpace(p.Node+" "+string(p.Code)))
	}
	return problems
}
