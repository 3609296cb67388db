package upgrade_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/workflows"
)

const histories = "histories/*.json.gz"

func TestEveryHistoryReplaysWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		for _, file := range r.list(t, histories) {
			history := r.history(t, file)
			assert.NoError(t, replay(history), file)
			assert.NoError(t, checkActivities(history), file)
		}
	})
}

func (r release) history(t *testing.T, file string) *historypb.History {
	t.Helper()
	history, err := client.HistoryFromJSON(bytes.NewReader(r.read(t, file)), client.HistoryJSONOptions{})
	require.NoError(t, err, file)
	return history
}

// replay fails if today's workflow takes other steps than the history shows,
// drops anything from a payload that it reads, or comes to another result.
func replay(history *historypb.History, changes ...interceptor.WorkerInterceptor) error {
	reader := &watchfulConverter{DataConverter: converter.GetDefaultDataConverter()}
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{
		DataConverter:            reader,
		FailureConverter:         temporal.NewDefaultFailureConverter(temporal.DefaultFailureConverterOptions{DataConverter: reader}),
		Interceptors:             changes,
		DisableDeadlockDetection: true, // it is a time limit, which a busy machine can pass
	})
	if err != nil {
		return err
	}
	workflows.Register(replayer)
	// A run behaves differently under any id but its cluster's.
	id := history.Events[0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowId()
	err = replayer.ReplayWorkflowHistoryWithOptions(quiet, history, worker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: id}})
	if recorded := resultOf(history); err == nil && recorded != nil {
		var result json.RawMessage
		err = replayer.(interface{ GetWorkflowResult(string, any) error }).GetWorkflowResult(id, &result)
		err = errors.Join(err, asError("the result", lost(recorded, result)))
	}
	return errors.Join(err, reader.losses)
}

var quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// resultOf is nil unless the workflow has completed.
func resultOf(history *historypb.History) []byte {
	return dataOf(history.Events[len(history.Events)-1].GetWorkflowExecutionCompletedEventAttributes().GetResult())
}

func dataOf(payloads *commonpb.Payloads) []byte {
	if len(payloads.GetPayloads()) == 0 {
		return nil
	}
	return payloads.GetPayloads()[0].GetData()
}

// watchfulConverter notes what decoding drops. A workflow would go on without it, and might replay all the same.
type watchfulConverter struct {
	converter.DataConverter
	losses error
}

func (c *watchfulConverter) FromPayloads(payloads *commonpb.Payloads, values ...any) error {
	for i, payload := range payloads.GetPayloads()[:min(len(payloads.GetPayloads()), len(values))] {
		if err := c.FromPayload(payload, values[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *watchfulConverter) FromPayload(payload *commonpb.Payload, value any) error {
	if string(payload.GetMetadata()[converter.MetadataEncoding]) == converter.MetadataEncodingJSON {
		c.losses = errors.Join(c.losses, checkDecoding(payload.GetData(), reflect.TypeOf(value).Elem()))
	}
	return c.DataConverter.FromPayload(payload, value)
}

// checkDecoding fails unless the JSON survives being read as that type and written again.
func checkDecoding(data []byte, as reflect.Type) error {
	value := reflect.New(as).Interface()
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%v: %w", as, err)
	}
	again, err := json.Marshal(value)
	return errors.Join(err, asError(as.String(), lost(data, again)))
}

func asError(what string, losses []string) error {
	if len(losses) == 0 {
		return nil
	}
	return fmt.Errorf("%s has lost something: %s", what, strings.Join(losses, "; "))
}

var activitiesType = reflect.TypeFor[*activities.Activities]()

// checkActivities fails unless a worker could run each activity that the history
// schedules. A replay runs none, and so reads no activity's input.
func checkActivities(history *historypb.History) (errs error) {
	for _, event := range history.Events {
		name := activityOf(event)
		method, exists := activitiesType.MethodByName(name)
		if input := dataOf(event.GetActivityTaskScheduledEventAttributes().GetInput()); exists && input != nil {
			errs = errors.Join(errs, checkDecoding(input, inputOf(method)))
		} else if !exists && name != "" {
			errs = errors.Join(errs, fmt.Errorf("the activity %s is gone", name))
		}
	}
	return errs
}

// inputOf passes over the receiver and the context.
func inputOf(activity reflect.Method) reflect.Type { return activity.Type.In(2) }

// activityOf names the activity, local or not, that an event calls for, if any.
func activityOf(event *historypb.HistoryEvent) string {
	var local struct{ ActivityType string }
	if marker := event.GetMarkerRecordedEventAttributes(); marker.GetMarkerName() == "LocalActivity" && json.Unmarshal(dataOf(marker.GetDetails()["data"]), &local) == nil {
		return local.ActivityType
	}
	return event.GetActivityTaskScheduledEventAttributes().GetActivityType().GetName()
}
