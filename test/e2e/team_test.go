package e2e_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// runID is the workflow id of the run of the lab's cluster.
const runID = "sundown/" + lab.ClusterName

// team is operator.NewTeam with the world's own spec moved into the folder, as staging.yaml. Edit the spec first.
func (w *world) team() *operator.Team {
	w.T.Helper()
	m := operator.NewTeam(w.Shell, filepath.Join(w.Home, "specs"))
	specFile := filepath.Join(m.Specs, lab.ClusterName+".yaml")
	require.NoError(w.T, os.Rename(w.SpecFile, specFile))
	w.SpecFile = specFile
	return m
}

// statusOf asks the run of the lab's cluster with the temporal CLI. The status is empty while it cannot say.
func statusOf(s *operator.Shell) spec.Status {
	s.T.Helper()
	return queried(s.Temporal("workflow", "query", "-w", runID, "--name", "status", "-o", "json")).Status
}

func awaitStatus(s *operator.Shell, status spec.Status) {
	s.T.Helper()
	operator.Eventually(s.T, "the status "+string(status), func() bool {
		now := statusOf(s)
		require.True(s.T, now == status || now == "" || now.Open(), "the run is %s", now)
		return now == status
	})
}

// queried reads the temporal CLI's answer to a status query.
func queried(r operator.Result) spec.Report {
	var answer struct{ QueryResult [1]spec.Report }
	_ = json.Unmarshal([]byte(r.Stdout), &answer) // no answer leaves the report empty
	return answer.QueryResult[0]
}

// returned reads the report in the temporal CLI's account of a finished workflow.
func returned(r operator.Result) spec.Report {
	r.T.Helper()
	var answer struct{ Result spec.Report }
	require.NoError(r.T, json.Unmarshal([]byte(r.Exits(0).Stdout), &answer))
	return answer.Result
}

// probe gets a path from the address on which a worker says that it listens.
func probe(p *operator.Process, path string) (status int, body string) {
	p.T.Helper()
	response, err := http.Get(regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(p.Stderr.String()) + path)
	require.NoError(p.T, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(p.T, err)
	return response.StatusCode, string(text)
}
