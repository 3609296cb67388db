package engine

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	taskqueuepb "go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

func TestWorkflowIDCanBeReusedAtOnce(t *testing.T) {
	// Dialling without the SDK's retries shows a refusal that they would turn into a delay.
	e := open(t, Options{})
	service := workflowservice.NewWorkflowServiceClient(e.conn)
	for range 5 {
		_, err := service.StartWorkflowExecution(bounded(t), &workflowservice.StartWorkflowExecutionRequest{
			Namespace: Namespace, WorkflowId: workflowID, RequestId: uuid.NewString(),
			WorkflowType: &commonpb.WorkflowType{Name: "job"}, TaskQueue: &taskqueuepb.TaskQueue{Name: queue},
		})
		require.NoError(t, err)
		require.NoError(t, e.Client.TerminateWorkflow(bounded(t), workflowID, "", "to start again"))
	}
}

func TestHistoryIsKeptFor90Days(t *testing.T) {
	reply, err := open(t, Options{}).Client.WorkflowService().DescribeNamespace(bounded(t), &workflowservice.DescribeNamespaceRequest{Namespace: Namespace})
	require.NoError(t, err)
	require.Equal(t, 90*24*time.Hour, reply.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration())
}

func TestLastingEngineFiresSchedules(t *testing.T) {
	e := open(t, Options{Dir: privateDir(t), Lasting: true})
	schedule, err := e.Client.ScheduleClient().Create(bounded(t), client.ScheduleOptions{
		ID:     "often",
		Spec:   client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: time.Second}}},
		Action: &client.ScheduleWorkflowAction{Workflow: job, Args: []any{idle}, TaskQueue: queue},
	})
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		description, err := schedule.Describe(bounded(t))
		return err == nil && description.Info.NumActions > 0
	}, patience, 100*time.Millisecond)
}

func TestDatabaseInMemoryOutlivesAnInterruptedStatement(t *testing.T) {
	e := open(t, Options{})
	work(t, e)
	for wait := range 200 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(wait)*20*time.Microsecond)
		_, _ = e.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: "nobody"}, job, idle)
		cancel()
	}
	runJob(t, e)
}

func BenchmarkOpenClose(b *testing.B) {
	existing := privateDir(b)
	require.NoError(b, open(b, Options{Dir: existing}).Close())
	for _, c := range []struct {
		name    string
		options func() Options
	}{
		{"memory", func() Options { return Options{} }},
		{"new", func() Options { return Options{Dir: privateDir(b)} }},
		{"existing", func() Options { return Options{Dir: existing} }},
		{"lasting", func() Options { return Options{Dir: existing, Lasting: true} }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, open(b, c.options()).Close())
			}
		})
	}
}

func BenchmarkThousandActivities(b *testing.B) {
	dir := privateDir(b)
	e := open(b, Options{Dir: dir, Client: WithEagerActivities(client.Options{}, queue)})
	work(b, e)
	for b.Loop() {
		run, err := e.Client.ExecuteWorkflow(b.Context(), startOptions(), fanOut, 1000)
		require.NoError(b, err)
		require.NoError(b, run.Get(b.Context(), nil))
	}
	log, err := os.ReadFile(folder(dir).path(logFile))
	require.NoError(b, err)
	require.NotRegexp(b, "(?i)rate limit|qps", string(log))
}
