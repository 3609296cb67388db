package host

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
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// fakeDocker is a Docker on which a removal takes one second of the test's fake clock.
type fakeDocker struct {
	mu       sync.Mutex
	present  []docker.Container
	gone     []string
	listings int
	waits    []string
	hangs    map[string]bool
	onList   func()
	onRemove func(string) error
}

func (e *fakeDocker) Containers(context.Context) ([]docker.Container, error) {
	if e.listings++; e.onList != nil {
		e.onList()
	}
	return e.present, nil
}

func (e *fakeDocker) Stop(context.Context, string, time.Duration) {}

func (e *fakeDocker) Remove(_ context.Context, id string) error {
	time.Sleep(time.Second)
	if e.hangs[id] {
		time.Sleep(30 * time.Second)
		return docker.ErrTimeout
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.onRemove != nil {
		if err := e.onRemove(id); err != nil {
			return err
		}
	}
	e.drop(id)
	return nil
}

func (e *fakeDocker) drop(id string) {
	e.present = slices.DeleteFunc(e.present, func(c docker.Container) bool { return c.ID == id })
	e.gone = append(e.gone, id)
}

func (e *fakeDocker) purge(t *testing.T) (reported facts.Items, took time.Duration, err error) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		progress := func(now facts.Removals, waiting string) {
			reported, e.waits = now.Removed, lists.Distinct(append(e.waits, waiting)...)
		}
		err = newCounter(10, Progress{Report: progress}, t.Context().Err).purgeDocker(t.Context(), e, containersToRemove(e.present))
		took = time.Since(start)
	})
	return reported, took, err
}

func pod(name string) docker.Container {
	return labelled(name, "io.kubernetes.docker.type", "container")
}

func TestRanksGoInTurnAndEachAllAtOnce(t *testing.T) {
	e := &fakeDocker{present: []docker.Container{rke("etcd"), pod("a"), rke("kube-apiserver"), pod("b"), rke("kubelet"), pod("c")}}
	reported, took, err := e.purge(t)
	require.NoError(t, err)
	assert.Equal(t, 6, reported.Total)
	assert.Equal(t, []string{"kubelet", "kube-apiserver", "etcd"}, slices.Delete(e.gone, 1, 4))
	assert.Equal(t, 4*time.Second, took.Round(time.Second))
	assert.Empty(t, e.waits)
}

func TestAContainerThatAppearsAfterAnEmptyListingGoesToo(t *testing.T) {
	e := &fakeDocker{present: []docker.Container{rke("kubelet")}}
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
	e := &fakeDocker{present: []docker.Container{pod("vanishes"), pod("going"), rke("etcd")}}
	e.onRemove = func(id string) error {
		if id == "vanishes" {
			e.drop(id)
		}
		return map[string]error{"vanishes": docker.ErrNotFound, "going": errors.New("already in progress")}[id]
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
	stuck := &fakeDocker{present: []docker.Container{rke("kubelet"), pod("a")}, onRemove: func(string) error { return errors.New("device busy") }}
	_, _, err := stuck.purge(t)
	assert.Equal(t, spec.CodeResidue, codeOf(err))
	assert.ErrorContains(t, err, "(kubelet, a), because a removal failed: device busy")

	undead := &fakeDocker{}
	undead.onList = func() { undead.present = []docker.Container{pod("again")} }
	_, _, err = undead.purge(t)
	assert.Equal(t, spec.CodeResidue, codeOf(err))
	assert.ErrorContains(t, err, "keep coming back: again")

	forbidden := &fakeDocker{present: []docker.Container{pod("a")}, onRemove: func(string) error { return spec.Problem{Code: spec.CodeDockerReadOnly} }}
	_, _, err = forbidden.purge(t)
	assert.Equal(t, spec.CodeDockerReadOnly, codeOf(err))
	assert.Zero(t, forbidden.listings)
}

func TestPodsWaitUntilAListingShowsThatNothingRestartsThem(t *testing.T) {
	e := &fakeDocker{present: []docker.Container{rke("kubelet"), pod("a")}}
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
	e := &fakeDocker{present: []docker.Container{pod("wedged"), pod("fine"), rke("etcd")}, hangs: map[string]bool{"wedged": true}}
	reported, took, err := e.purge(t)
	assert.Equal(t, spec.CodeResidue, codeOf(err))
	assert.ErrorContains(t, err, "(wedged), because a removal failed: dockerd did not answer")
	assert.Equal(t, []string{"waiting for Docker to remove wedged"}, e.waits)
	assert.Equal(t, 62*time.Second, took.Round(time.Second))
	assert.Equal(t, 1, reported.Total)

	e = &fakeDocker{present: []docker.Container{pod("slow"), rke("etcd")}, hangs: map[string]bool{"slow": true}}
	e.onList = func() { e.drop("slow") }
	reported, _, err = e.purge(t)
	require.NoError(t, err, "only the answer was lost")
	assert.Equal(t, 2, reported.Total)
}

func TestADockerThatIsSlowButMakesProgressIsWaitedFor(t *testing.T) {
	e := &fakeDocker{present: []docker.Container{pod("a"), pod("b"), pod("c")}, hangs: map[string]bool{"a": true, "b": true, "c": true}}
	e.onRemove = func(string) error { return errors.New("already in progress") }
	e.onList = func() {
		if e.hangs = nil; e.listings%(dockerTries-1) == 0 && len(e.present) > 0 {
			e.drop(e.present[0].ID)
		}
	}
	reported, _, err := e.purge(t)
	require.NoError(t, err)
	assert.Equal(t, 3, reported.Total)
}
