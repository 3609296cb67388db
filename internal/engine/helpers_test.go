package engine

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

const (
	queue      = "test"
	workflowID = "run"

	// Every timeout that could rescue a run is longer than a test's patience,
	// so a run that finishes was recovered.
	patience = 45 * time.Second
	never    = 2 * time.Minute

	roleVariable = "ENGINE_TEST_ROLE"
	dirVariable  = "ENGINE_TEST_DIR"
)

// role is what a child process does once it holds the engine.
type role string

const (
	idle           role = "idle"
	inActivity     role = "activity"
	inOnlyAttempt  role = "only-attempt"
	inWorkflowTask role = "workflow-task"
	onFullDisk     role = "full-disk"
)

// childRole is empty in the test process itself.
var childRole = role(os.Getenv(roleVariable))

func TestMain(m *testing.M) {
	if childRole == "" {
		os.Exit(m.Run())
	}
	if err := play(context.Background(), os.Getenv(dirVariable)); err != nil {
		fmt.Println("error:", err)
	}
}

func play(ctx context.Context, dir string) error {
	if childRole == onFullDisk {
		// A limit on file size stands in for a full disk.
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 16 << 10, Max: 16 << 10}); err != nil {
			return err
		}
	}
	fmt.Println("opening")
	e, err := Open(ctx, Options{Dir: dir, Client: WithEagerActivities(client.Options{}, queue)})
	if err != nil {
		return err
	}
	if childRole == idle {
		fmt.Println("ready")
	} else if err := resume(ctx, e); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin) // ends with the test process at the latest
	return errors.Join(err, e.Close())
}

func resume(ctx context.Context, e *Engine) error {
	if err := e.Recover(ctx, workflowID); err != nil {
		return err
	}
	if _, err := startWorkers(e); err != nil {
		return err
	}
	_, err := e.Client.ExecuteWorkflow(ctx, startOptions(), job, childRole)
	return err
}

func startOptions() client.StartWorkflowOptions {
	return client.StartWorkflowOptions{ID: workflowID, TaskQueue: queue, WorkflowTaskTimeout: never}
}

// job returns how many processes began its activity before the one that finished it.
func job(ctx workflow.Context, r role) (int, error) {
	if err := workflow.SetQueryHandler(ctx, "role", func() (role, error) { return r, nil }); err != nil {
		return 0, err
	}
	retry := &temporal.RetryPolicy{MaximumAttempts: 2, InitialInterval: never}
	if r == inOnlyAttempt {
		retry.MaximumAttempts = 1
	}
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: never})
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: time.Hour, HeartbeatTimeout: never, WaitForCancellation: true, RetryPolicy: retry,
	})
	if err := workflow.ExecuteLocalActivity(ctx, localStep).Get(ctx, nil); err != nil {
		return 0, err
	}
	var earlier int
	err := workflow.ExecuteActivity(ctx, step).Get(ctx, &earlier)
	return earlier, err
}

func localStep(context.Context) error {
	if childRole == inWorkflowTask {
		awaitKill()
	}
	return nil
}

func step(ctx context.Context) (earlier int, err error) {
	if activity.HasHeartbeatDetails(ctx) {
		err = activity.GetHeartbeatDetails(ctx, &earlier)
	}
	if childRole != "" {
		activity.RecordHeartbeat(ctx, earlier+1)
		awaitKill()
	}
	return earlier, err
}

func awaitKill() {
	fmt.Println("ready")
	select {}
}

// fanOut runs n activities, 50 at once.
func fanOut(ctx workflow.Context, n int) (done int, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: never, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1}})
	running := workflow.NewSelector(ctx)
	for started := 0; done < n && err == nil; done++ {
		for ; started < min(n, done+50); started++ {
			running.AddFuture(workflow.ExecuteActivity(ctx, step), func(f workflow.Future) { err = f.Get(ctx, nil) })
		}
		running.Select(ctx)
	}
	return done, err
}

func startWorkers(e *Engine) (stop func(), err error) {
	workflows := worker.New(e.Client, queue, worker.Options{LocalActivityWorkerOnly: true, StickyScheduleToStartTimeout: never})
	workflows.RegisterWorkflow(job)
	workflows.RegisterWorkflow(fanOut)
	activities := worker.New(e.Client, queue, worker.Options{DisableWorkflowWorker: true})
	activities.RegisterActivity(step)
	return func() { workflows.Stop(); activities.Stop() }, errors.Join(workflows.Start(), activities.Start())
}

func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func privateDir(t testing.TB) string { return t.TempDir() + "/engine" }

func open(t testing.TB, o Options) *Engine {
	t.Helper()
	e, err := Open(bounded(t), o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, e.Close()) })
	return e
}

// work recovers the run and starts the workers, as a command does.
func work(t testing.TB, e *Engine) (stop func()) {
	t.Helper()
	require.NoError(t, e.Recover(bounded(t), workflowID))
	stop, err := startWorkers(e)
	require.NoError(t, err)
	stop = sync.OnceFunc(stop)
	t.Cleanup(stop)
	return stop
}

func runJob(t testing.TB, e *Engine) client.WorkflowRun {
	t.Helper()
	run, err := e.Client.ExecuteWorkflow(bounded(t), startOptions(), job, idle)
	require.NoError(t, err)
	require.NoError(t, run.Get(bounded(t), nil))
	return run
}

func result(t testing.TB, e *Engine) (earlier int, err error) {
	err = e.Client.GetWorkflow(bounded(t), workflowID, "").Get(bounded(t), &earlier)
	return earlier, err
}

func queryRole(t testing.TB, e *Engine) (r role) {
	t.Helper()
	answer, err := e.Client.QueryWorkflow(bounded(t), workflowID, "", "role")
	require.NoError(t, err)
	require.NoError(t, answer.Get(&r))
	return r
}

// child is this test binary, holding an engine in another process.
type child struct {
	*exec.Cmd
	stdin  io.Closer // closing it makes the child close its engine and exit
	output *bufio.Scanner
}

// spawn returns as the child calls Open.
func spawn(t testing.TB, dir string, r role, env ...string) child {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(bounded(t), self)
	cmd.Env = append(append(os.Environ(), env...), roleVariable+"="+string(r), dirVariable+"="+dir)
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout // so that any logging to the terminal fails the test
	require.NoError(t, cmd.Start())
	c := child{cmd, stdin, bufio.NewScanner(stdout)}
	t.Cleanup(c.kill)
	require.Equal(t, "opening", c.line())
	return c
}

// ready returns once the child is where its role has it wait.
func ready(t testing.TB, dir string, r role, env ...string) child {
	t.Helper()
	c := spawn(t, dir, r, env...)
	require.Equal(t, "ready", c.line())
	return c
}

func (c child) line() string {
	c.output.Scan()
	return c.output.Text()
}

func (c child) kill() {
	_ = c.Process.Kill()
	_ = c.Wait()
}
