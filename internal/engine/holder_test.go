package engine

import (
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func awaitGone(t *testing.T, e *Engine) {
	t.Helper()
	select {
	case <-e.Gone():
	case <-bounded(t).Done():
		t.Fatal("the holder's end went unnoticed")
	}
}

func TestSecondProcessAttachesAndTakesOverAfterAKill(t *testing.T) {
	dir := privateDir(t)
	holder := ready(t, dir, inActivity)

	attached := open(t, Options{Dir: dir})
	require.False(t, attached.Holder())
	require.Equal(t, inActivity, queryRole(t, attached))
	require.Error(t, attached.Recover(bounded(t), workflowID))
	select {
	case <-attached.Gone():
		t.Fatal("the holder is reported gone while it lives")
	default:
	}

	holder.kill()
	awaitGone(t, attached)
	e := open(t, Options{Dir: dir})
	require.True(t, e.Holder())
	require.Nil(t, e.Gone())
	work(t, e)
	earlier, err := result(t, e)
	require.NoError(t, err)
	require.Equal(t, 1, earlier)
}

func TestTakeoverFromAHolderThatCloses(t *testing.T) {
	dir := privateDir(t)
	holder := ready(t, dir, idle)
	attached := open(t, Options{Dir: dir})
	require.NoError(t, holder.stdin.Close())
	awaitGone(t, attached)
	require.True(t, open(t, Options{Dir: dir}).Holder())
	require.Empty(t, holder.line())
}

func TestOfSimultaneousOpensOneHolds(t *testing.T) {
	dir := privateDir(t)
	engines := make(chan *Engine)
	const contenders = 4
	for range contenders {
		go func() {
			e, err := Open(bounded(t), Options{Dir: dir})
			assert.NoError(t, err)
			engines <- e
		}()
	}
	holders, addresses := 0, map[string]bool{}
	for range contenders {
		e := <-engines
		if e == nil {
			continue
		}
		defer func() { require.NoError(t, e.Close()) }()
		addresses[e.Endpoint().Address] = true
		if e.Holder() {
			holders++
		}
	}
	require.Equal(t, 1, holders)
	require.Len(t, addresses, 1)
}

func TestOpenTakesOverFromAHolderThatLeavesWhileStarting(t *testing.T) {
	dir := privateDir(t)
	require.NoError(t, os.Mkdir(dir, folderMode))
	lock := flock.New(folder(dir).path(lockFile))
	require.NoError(t, lock.Lock())
	time.AfterFunc(200*time.Millisecond, func() { assert.NoError(t, lock.Unlock()) })
	require.True(t, open(t, Options{Dir: dir}).Holder())
}

func TestSuspendedHolderIsNamed(t *testing.T) {
	dir, before := privateDir(t), time.Now()
	holder := ready(t, dir, idle)
	require.NoError(t, holder.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(holder.Process.Pid, nil, syscall.WUNTRACED, nil)
	require.NoError(t, err)

	_, err = Open(bounded(t), Options{Dir: dir})
	var held *HeldError
	require.ErrorAs(t, err, &held)
	require.WithinRange(t, time.Unix(0, held.Since), before, time.Now())
	require.ErrorContains(t, err, "process "+strconv.Itoa(holder.Process.Pid))
	require.ErrorContains(t, err, holder.Path)

	require.NoError(t, holder.Process.Signal(syscall.SIGCONT))
	require.False(t, open(t, Options{Dir: dir}).Holder())
}
