package node

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// fakeEngine is a Docker on which a removal takes one second of the test's fake clock.
type fakeEngine struct {
	mu       sync.Mutex
	present  []container
	gone     []string
	listings int
	waits    []string
	hangs    map[string]bool
	onList   func()
	onRemove func(item) error
}

func (e *fakeEngine) doomed(context.Context) ([]item, error) {
	if e.listings++; e.onList != nil {
		e.onList()
	}
	return doomed(e.present), nil
}

func (e *fakeEngine) remove(_ context.Context, it item) error {
	time.Sleep(time.Second)
	if e.hangs[it.id] {
		time.Sleep(30 * time.Second)
		return errUnanswered
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.onRemove != nil {
		if err := e.onRemove(it); err != nil {
			return err
		}
	}
	e.drop(it.id)
	return nil
}

func (e *fakeEngine) drop(id string) {
	e.present = slices.DeleteFunc(e.present, func(c container) bool { return c.id == id })
	e.gone = append(e.gone, id)
}

func (e *fakeEngine) purge(t *testing.T) (reported facts.Items, took time.Duration, err error) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		progress := func(now facts.Removals, waiting string) {
			reported, e.waits = now.Removed, lists.Distinct(append(e.waits, waiting)...)
		}
		err = newTally(10, Ledger{Note: progress}, t.Context().Err).purgeDocker(t.Context(), e, doomed(e.present))
		took = time.Since(start)
	})
	return reported, took, err
}

func pod(name string) container { return labelled(name, "io.kubernetes.docker.type", "container") }

func TestRanksGoInTurnAndEachAllAtOnce(t *testing.T) {
	e := &fakeEngine{present: []container{rke("etcd"), pod("a"), rke("kube-apiserver"), pod("b"), rke("kubelet"), pod("c")}}
	reported, took, err := e.purge(t)
	require.NoError(t, err)
	assert.Equal(t, 6, reported.Total)
	assert.Equal(t, []string{"kubelet", "kube-apiserver", "etcd"}, slices.Delete(e.gone, 1, 4))
	assert.Equal(t, 4*time.Second, took.Round(time.Second))
	assert.Empty(t, e.waits)
}

func TestAContainerThatAppearsAfterAnEmptyListingGoesToo(t *testing.T) {
	e := &fakeEngine{present: []container{rke("kubelet")}}
	e.onList = func() {
		if e.listings == 2 {
			e.present = append(e.present, pod("late"))
		}
	}
	_, _, err := e.purge(t)
	require.NoError(t, err)
	assert.Empty(t, e.present)
	assert.Equal(t, 4, e.listings)
}

func TestContainersThatVanishOrAreAlreadyGoingAreNoFault(t *testing.T) {
	e := &fakeEngine{present: []container{pod("vanishes"), pod("going"), rke("etcd")}}
	e.onRemove = func(it item) error {
		if it.id == "vanishes" {
			e.drop(it.id)
		}
		return map[string]error{"vanishes": errVanished, "going": errors.New("already in progress")}[it.id]
	}
	e.onList = func() {
		if e.listings == 3 {
			e.drop("going")
		}
	}
	reported, _, err := e.purge(t)
	require.NoError(t, err)
	assert.Equal(t, []string{"vanishes", "going", "etcd"}, e.gone)
	assert.Equal(t, 2, reported.Total)
}

func TestAPurgeThatCannotEndSaysWhy(t *testing.T) {
	stuck := &fakeEngine{present: []container{rke("kubelet"), pod("a")}, onRemove: func(item) error { return errors.New("device busy") }}
	_, _, err := stuck.purge(t)
	assert.Equal(t, spec.CodeResidue, codeOf(err))
	assert.ErrorContains(t, err, "(kubelet, a), because a removal failed: device busy")

	undead := &fakeEngine{}
	undead.onList = func() { undead.present = []container{pod("again")} }
	_, _, err = undead.purge(t)
	assert.Equal(t, spec.CodeResidue, codeOf(err))
	assert.ErrorContains(t, err, "keep coming back: again")

	forbidden := &fakeEngine{present: []container{pod("a")}, onRemove: func(item) error { return removalForbidden(errors.New("no")) }}
	_, _, err = forbidden.purge(t)
	assert.Equal(t, spec.CodeDockerReadOnly, codeOf(err))
	assert.Zero(t, forbidden.listings)
}

func TestPodsWaitUntilAListingShowsThatNothingRestartsThem(t *testing.T) {
	e := &fakeEngine{present: []container{rke("kubelet"), pod("a")}}
	e.onList = func() {
		if e.listings == 1 {
			e.present = append(e.present, rke("kubelet"))
		}
	}
	_, _, err := e.purge(t)
	require.NoError(t, err)
	assert.Equal(t, []string{"kubelet", "kubelet", "a"}, e.gone)
}

func TestARemovalThatHangsIsNamedAndSoonGivenUp(t *testing.T) {
	e := &fakeEngine{present: []container{pod("wedged"), pod("fine"), rke("etcd")}, hangs: map[string]bool{"wedged": true}}
	reported, took, err := e.purge(t)
	assert.Equal(t, spec.CodeResidue, codeOf(err))
	assert.ErrorContains(t, err, "(wedged), because a removal failed: dockerd did not answer")
	assert.Equal(t, []string{"waiting for Docker to remove wedged"}, e.waits)
	assert.Equal(t, 62*time.Second, took.Round(time.Second))
	assert.Equal(t, 1, reported.Total)

	e = &fakeEngine{present: []container{pod("slow"), rke("etcd")}, hangs: map[string]bool{"slow": true}}
	e.onList = func() { e.drop("slow") }
	reported, _, err = e.purge(t)
	require.NoError(t, err, "only the answer was lost")
	assert.Equal(t, 2, reported.Total)
}

func TestADockerThatIsSlowButGettingOnIsWaitedFor(t *testing.T) {
	e := &fakeEngine{present: []container{pod("a"), pod("b"), pod("c")}, hangs: map[string]bool{"a": true, "b": true, "c": true}}
	e.onRemove = func(item) error { return errors.New("already in progress") }
	e.onList = func() {
		if e.hangs = nil; e.listings%(dockerTries-1) == 0 && len(e.present) > 0 {
			e.drop(e.present[0].id)
		}
	}
	reported, _, err := e.purge(t)
	require.NoError(t, err)
	assert.Equal(t, 3, reported.Total)
}
