package terraform

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/supervise"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/statebackend"
	"github.com/sundown/sundown/test/lab/tools"
)

// held has a provisioner whose child, which no interrupt reaches, waits for the file "release".
const held = `
resource "terraform_data" "vm" {
  provisioner "local-exec" {
    when    = destroy
    command = "sh -c 'echo $$ >> pids; touch began; until test -e release || test ! -e main.tf; do sleep 0.05; done'; true"
  }
  LOGGED
}
resource "terraform_data" "bystander" {}
`

const callVar = "SUNDOWN_TEST_DESTROY"

type call struct {
	Config spec.Terraform
	Job    facts.TerraformJob
}

// TestMain lets a test run Destroy in a process that it can kill.
func TestMain(m *testing.M) {
	supervise.Main()
	if text := os.Getenv(callVar); text != "" {
		var c call
		if err := json.Unmarshal([]byte(text), &c); err != nil {
			log.Fatal(err)
		}
		if _, err := Destroy(context.Background(), c.Config, c.Job, noCheckpoint, cli.NoProgress); err != nil {
			log.Fatal(err)
		}
		return
	}
	lab.MainOnDemand(m)
}

func (f *folder) destroyInProcess(found facts.Terraform) *exec.Cmd {
	text, err := json.Marshal(call{f.cfg, jobFor(found)})
	require.NoError(f, err)
	cmd := exec.CommandContext(f.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), callVar+"="+string(text)), os.Stderr
	require.NoError(f, cmd.Start())
	return cmd
}

func (f *folder) destroyInBackground(ctx context.Context, found facts.Terraform, progress func(string)) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := Destroy(ctx, f.cfg, jobFor(found), noCheckpoint, progress)
		done <- err
	}()
	return done
}

// awaiting starts Destroy, and returns once it says that it waits for what.
func (f *folder) awaiting(found facts.Terraform, what string) <-chan error {
	waits := make(chan bool, 1)
	done := f.destroyInBackground(f.Context(), found, func(line string) {
		if strings.Contains(line, what) && len(waits) == 0 {
			waits <- true
		}
	})
	select {
	case <-waits:
	case err := <-done:
		require.Failf(f, "Destroy did not wait", "for %s: %v", what, err)
	}
	return done
}

func (f *folder) pids(name string) []int {
	var pids []int
	for field := range strings.FieldsSeq(f.read(name)) {
		pid, err := strconv.Atoi(field)
		require.NoError(f, err)
		pids = append(pids, pid)
	}
	return pids
}

// runs is false for a zombie too.
func runs(pid int) bool {
	if stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat"); err == nil {
		return !strings.Contains(string(stat), ") Z ")
	}
	return syscall.Kill(pid, 0) == nil
}

func TestCancellingLetsTerraformUnlockAndEndsItsProvisioners(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		backend := statebackend.New(t)
		f := applied(t, tool, held+backend.Block())
		before, found := f.ids(), f.inspect("terraform_data.vm")
		ctx, cancel := context.WithCancel(t.Context())
		done := f.destroyInBackground(ctx, found, cli.NoProgress)
		f.awaitStart()
		require.Len(t, f.privateFolders(), 1)

		cancel()

		require.ErrorIs(t, <-done, context.Canceled)
		_, locked := backend.Locked()
		assert.False(t, locked)
		assert.False(t, runs(f.pids("pids")[0]))
		assert.Empty(t, f.privateFolders())
		f.lost(before)
	})
}

func TestAProgramThatIgnoresItsOneInterruptIsKilledWithItsGroup(t *testing.T) {
	defer func(was time.Duration) { cli.GracePeriod = was }(cli.GracePeriod)
	cli.GracePeriod = 2 * time.Second
	f := written(t, tools.Terraform, held)
	f.cfg.All = true
	f.wrap(`trap 'echo INT >> signals' INT; sleep 600 & echo $$ $! > pids; touch began; while :; do wait; done`)
	ctx, cancel := context.WithCancel(t.Context())
	done := f.destroyInBackground(ctx, facts.Terraform{Workspace: "default"}, cli.NoProgress)
	f.awaitStart()

	cancel()

	require.ErrorIs(t, <-done, context.Canceled)
	assert.Equal(t, "INT\n", f.read("signals"))
	assert.False(t, slices.ContainsFunc(f.pids("pids"), runs))
}

func TestTwoRunsOnOneFolderRunOneAfterTheOther(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.Terraform, held)
	before, found := f.ids(), f.inspect("terraform_data.vm")
	first := f.destroyInBackground(t.Context(), found, cli.NoProgress)
	f.awaitStart()

	second := f.awaiting(found, "another run")
	f.write("release", "")

	require.NoError(t, <-first)
	require.NoError(t, <-second)
	assert.Len(t, f.pids("pids"), 1)
	f.lost(before, "terraform_data.vm")
}

func TestWhenItsCallerIsKilledTerraformStopsCleanly(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := applied(t, tool, held+statebackend.New(t).Block())
		before, found := f.ids(), f.inspect("terraform_data.vm")
		caller := f.destroyInProcess(found)
		f.awaitStart()

		require.NoError(t, caller.Process.Kill())
		require.Error(t, caller.Wait())
		done := f.destroyInBackground(t.Context(), found, cli.NoProgress)

		require.Eventually(t, func() bool { return len(f.pids("pids")) == 2 || len(done) > 0 }, 2*time.Minute, 10*time.Millisecond)
		assert.False(t, runs(f.pids("pids")[0]), "the two attempts overlap")
		f.write("release", "")
		require.NoError(t, <-done)
		assert.Empty(t, f.privateFolders())
		f.lost(before, "terraform_data.vm")
	})
}

func TestWhenTerraformIsKilledTooTheRetryWaitsForItsProvisionerAndShowsTheLock(t *testing.T) {
	t.Parallel()
	backend := statebackend.New(t)
	f := applied(t, tools.Terraform, held+backend.Block())
	before, found := f.ids(), f.inspect("terraform_data.vm")
	f.write("terraform-provider-idle", "#!/bin/sh\nread never < fifo")
	require.NoError(t, syscall.Mkfifo(f.path("fifo"), 0o600))
	f.wrap(`if test $1 = apply -a ! -e began; then echo $PPID $$ > running; ./terraform-provider-idle >/dev/null 2>&1 & echo $! > provider; fi`)
	caller := f.destroyInProcess(found)
	f.awaitStart()
	require.NoError(t, caller.Process.Signal(syscall.SIGSTOP)) // or it would tidy up
	for _, pid := range append(f.pids("running"), caller.Process.Pid) {
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	require.Error(t, caller.Wait())

	done := f.awaiting(found, "an earlier run left running")
	assert.True(t, runs(f.pids("pids")[0]))
	f.write("release", "")

	p := problemIn(t, <-done, spec.CodeTerraformLocked)
	stale, locked := backend.Locked()
	require.True(t, locked)
	assert.Contains(t, p.Fix, "force-unlock "+stale.ID)
	assert.False(t, runs(f.pids("provider")[0]))
	f.run("force-unlock", "-force", stale.ID)
	f.destroy(found)
	f.lost(before, "terraform_data.vm")
}

func TestAfterACrashOnlyWhatTerraformHadBegunOnMayCountAsDestroyed(t *testing.T) {
	t.Parallel()
	f, _, cluster := withRancher(t)
	f.write("held.tf", `
resource "terraform_data" "first" {
  input = rancher2_cluster.staging.id
  provisioner "local-exec" {
    when    = destroy
    command = "touch began; until test -e release || test ! -e main.tf; do sleep 0.05; done"
  }
}`)
	f.run("apply", "-auto-approve")
	f.cfg.Keep = data("vm")
	before, found := f.ids(), f.inspect("rancher2_cluster.staging", "terraform_data.first")
	var saved atomic.Pointer[facts.Statuses] // all that a crash would leave
	checkpoint := noCheckpoint
	checkpoint.Save = func(statuses facts.Statuses) error { saved.Store(&statuses); return nil }
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() {
		_, err := Destroy(ctx, f.cfg, jobFor(found), checkpoint, cli.NoProgress)
		done <- err
	}()
	f.awaitStart()
	cancel()
	require.ErrorIs(t, <-done, context.Canceled)
	require.Equal(t, facts.Statuses{facts.ChangeQueued, facts.ChangeDestroying}, *saved.Load())
	cluster.Remove()

	checkpoint.Repeated, checkpoint.Earlier = true, *saved.Load()
	result, err := Destroy(t.Context(), f.cfg, jobFor(found), checkpoint, cli.NoProgress)

	require.NoError(t, err)
	require.Equal(t, []string{"rancher2_cluster.staging"}, changed(result.NotFound))
	assert.Equal(t, facts.ChangeNotFound, result.NotFound[0].Status.Absent())
	assert.Zero(t, cluster.Deletes())
	f.lost(before)
}
