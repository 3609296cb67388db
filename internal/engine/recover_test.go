package engine

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	enumspb "go.temporal.io/api/enums/v1"
	taskqueuepb "go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/types/known/durationpb"
)

func TestKillsKeepAnActivitysProgressAndDoNotUseUpItsAttempts(t *testing.T) {
	dir := privateDir(t)
	const kills = 3 // the activity is allowed two attempts
	for range kills {
		ready(t, dir, inActivity).kill()
	}
	e := open(t, Options{Dir: dir})
	work(t, e)
	earlier, err := result(t, e)
	require.NoError(t, err)
	require.Equal(t, kills, earlier)
}

func TestRunResumesAfterKillsDuringAWorkflowTask(t *testing.T) {
	dir := privateDir(t)
	for range 3 {
		ready(t, dir, inWorkflowTask).kill()
	}
	e := open(t, Options{Dir: dir})
	work(t, e)
	require.Equal(t, inWorkflowTask, queryRole(t, e))
	_, err := result(t, e)
	require.NoError(t, err)
}

func TestActivityAllowedOneAttemptIsNotRunAgain(t *testing.T) {
	dir := privateDir(t)
	ready(t, dir, inOnlyAttempt).kill()
	e := open(t, Options{Dir: dir})
	work(t, e)
	_, err := result(t, e)
	var failure *temporal.ApplicationError
	require.ErrorAs(t, err, &failure)
	require.Equal(t, Interrupted, failure.Type())
}

func TestActivityThatWasBeingCancelledEndsCancelled(t *testing.T) {
	dir := privateDir(t)
	holder := ready(t, dir, inActivity)
	attached := open(t, Options{Dir: dir})
	require.NoError(t, attached.Client.CancelWorkflow(bounded(t), workflowID, ""))
	queryRole(t, attached) // answered only once the workflow has seen the request
	holder.kill()

	e := open(t, Options{Dir: dir})
	work(t, e)
	_, err := result(t, e)
	require.True(t, temporal.IsCanceledError(err), "got %v", err)
}

func TestTaskLeftInADeadWorkersStickyQueueIsSentAgain(t *testing.T) {
	e, ctx := open(t, Options{}), bounded(t)
	_, err := e.Client.ExecuteWorkflow(ctx, startOptions(), job, idle)
	require.NoError(t, err)

	// Play a worker that takes the run into its sticky queue, polls that once, and dies.
	service := e.Client.WorkflowService()
	normal := &workflowservice.PollWorkflowTaskQueueRequest{Namespace: Namespace, TaskQueue: &taskqueuepb.TaskQueue{Name: queue}}
	sticky := &taskqueuepb.TaskQueue{Name: "dead", Kind: enumspb.TASK_QUEUE_KIND_STICKY, NormalName: queue}
	task, err := service.PollWorkflowTaskQueue(ctx, normal)
	require.NoError(t, err)
	_, err = service.RespondWorkflowTaskCompleted(ctx, &workflowservice.RespondWorkflowTaskCompletedRequest{
		Namespace: Namespace, TaskToken: task.GetTaskToken(),
		StickyAttributes: &taskqueuepb.StickyExecutionAttributes{WorkerTaskQueue: sticky, ScheduleToStartTimeout: durationpb.New(never)},
	})
	require.NoError(t, err)
	briefly, cancel := context.WithTimeout(ctx, 2500*time.Millisecond) // the server refuses polls under 2 s
	defer cancel()
	_, _ = service.PollWorkflowTaskQueue(briefly, &workflowservice.PollWorkflowTaskQueueRequest{Namespace: Namespace, TaskQueue: sticky, Identity: "dead"})
	require.NoError(t, e.Client.SignalWorkflow(ctx, workflowID, "", "wake", nil))
	time.Sleep(200 * time.Millisecond) // for the task to reach the queue; if it has not, the test is only weaker

	require.NoError(t, e.Recover(ctx, workflowID))
	task, err = service.PollWorkflowTaskQueue(ctx, normal)
	require.NoError(t, err)
	require.Equal(t, workflowID, task.GetWorkflowExecution().GetWorkflowId())
}

func TestQueryAfterAKillDoesNotWaitForTheDeadWorker(t *testing.T) {
	dir := privateDir(t)
	ready(t, dir, inActivity).kill()
	e := open(t, Options{Dir: dir})
	workflows := worker.New(e.Client, queue, worker.Options{LocalActivityWorkerOnly: true})
	workflows.RegisterWorkflow(job)
	require.NoError(t, workflows.Start())
	defer workflows.Stop()
	require.Equal(t, inActivity, queryRole(t, e))
}

// BenchmarkResume times Open, Recover and the rest of a run whose process was killed.
func BenchmarkResume(b *testing.B) {
	for _, r := range []role{inActivity, inWorkflowTask} {
		b.Run(string(r), func(b *testing.B) {
			for range b.N {
				b.StopTimer()
				dir := privateDir(b)
				ready(b, dir, r).kill()
				b.StartTimer()
				e := open(b, Options{Dir: dir})
				stop := work(b, e)
				_, err := result(b, e)
				b.StopTimer()
				require.NoError(b, err)
				stop()
				require.NoError(b, e.Close())
			}
		})
	}
}
