package upgrade_test

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	historypb "go.temporal.io/api/history/v1"
	"google.golang.org/protobuf/proto"
)

func TestTheHistoriesCoverTheirRelease(t *testing.T) { eachRelease(t, checkCoverage) }

func TestNoFixtureHoldsAnythingPrivate(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) { checkPrivacy(t, r) })
}

// checkCoverage demands every workflow and activity that the release had, and every way in which a run stands or ends.
func checkCoverage(t *testing.T, r release) {
	seen := map[string]bool{}
	for _, file := range r.list(t, histories) {
		for _, event := range r.history(t, file).Events {
			seen["activity "+activityOf(event)] = true
			seen["workflow "+event.GetWorkflowExecutionStartedEventAttributes().GetWorkflowType().GetName()] = true
			seen["update "+event.GetWorkflowExecutionUpdateAcceptedEventAttributes().GetAcceptedRequest().GetInput().GetName()] = true
			seen[event.GetEventType().String()] = true
		}
	}
	for _, line := range r.lines(t, "surface/temporal.txt") {
		if kind, _, _ := strings.Cut(line, " "); kind == "activity" || kind == "workflow" || kind == "update" {
			assert.True(t, seen[line], "no history has the %s", line)
		}
	}
	for _, event := range []string{"ChildWorkflowExecutionCompleted", "StartChildWorkflowExecutionFailed", "WorkflowExecutionSignaled", "ActivityTaskCancelRequested"} {
		assert.True(t, seen[event], "no history has the event %s", event)
	}
	for _, standing := range []string{"planned", "refused", "waiting", "running", "blocked", "cancelled", "done", "failed", "continued"} {
		r.list(t, "histories/*-"+standing+".json.gz")
	}
}

// checkPrivacy looks for keys, tokens and the paths of source files, and for whatever else is given.
func checkPrivacy(t *testing.T, r release, secrets ...string) {
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	// Each begins with fixed text, which makes the search of a database quick.
	private := []string{`PRIVATE KEY`, `token-\w+:\w{8}`, `\.go:\d+`, `"` + regexp.QuoteMeta(checkout+"/"), ` ` + regexp.QuoteMeta(checkout+"/")}
	for _, file := range r.list(t, "*/*") {
		content := r.read(t, file)
		if isHistory, _ := filepath.Match(histories, file); isHistory {
			content = unwrapped(t, r.history(t, file))
		}
		for _, pattern := range private {
			assert.Empty(t, string(regexp.MustCompile(pattern).Find(content)), file)
		}
		for _, secret := range append(secrets, webhookSecret) {
			assert.False(t, bytes.Contains(content, []byte(secret)), "%s holds %.12s…", file, secret)
		}
	}
}

// unwrapped lays a history's text bare. Its JSON has the payloads in base64, and a checkpoint is packed besides.
func unwrapped(t *testing.T, history *historypb.History) []byte {
	content, err := proto.Marshal(history)
	require.NoError(t, err)
	if input := history.Events[0].GetWorkflowExecutionStartedEventAttributes().GetInput().GetPayloads(); len(input) > 1 && len(input[1].GetData()) > 0 {
		content = append(content, gunzip(t, input[1].GetData())...)
	}
	return content
}
