package rancher_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/fakerancher"
)

// onceAccepted returns a progress callback that acts once, while the removal is under way.
func onceAccepted(act func()) func(string) {
	once := sync.OnceFunc(act)
	return func(string) { once() }
}

func TestDeleteGoesToTheOwningRecordAndIsHarmlessToRepeat(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		want := "DELETE /v3/clusters/" + w.staging.ID
		if strings.HasPrefix(w.staging.ID, "c-m-") {
			want = "DELETE /v1/provisioning.cattle.io.clusters/fleet-default/staging"
		}
		for range 2 {
			require.NoError(t, w.delete(ignore))
			assert.Equal(t, fakerancher.Gone, w.staging.State())
			assert.Equal(t, []string{want}, w.Writes())
		}
	})
}

func TestDeleteWaitsForTheHosts(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		var looks atomic.Int32
		w.staging.Update(func(s *fakerancher.Spec) { s.HostsAnswer = func() bool { return looks.Add(1) > 7 } })
		var last string
		require.NoError(t, w.delete(func(line string) { last = line }))
		assert.Equal(t, fakerancher.Gone, w.staging.State())
		assert.Contains(t, last, "Rancher to remove the cluster: waiting on ")
		assert.Equal(t, 1, w.staging.Deletes())
	})
}

func TestAnInterruptedDeleteIsPickedUpByItsState(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		w.SetFaults(fakerancher.Faults{HoldDelete: true})
		ctx, cancel := context.WithCancel(t.Context())
		require.NoError(t, w.ask())
		require.ErrorIs(t, w.client().AwaitGone(ctx, identity(w.staging), onceAccepted(cancel)), context.Canceled)
		require.Equal(t, fakerancher.Removing, w.staging.State())

		require.NoError(t, w.delete(onceAccepted(func() { w.SetFaults(fakerancher.Faults{ForbiddenWhenGone: true}) })))
		assert.Equal(t, fakerancher.Gone, w.staging.State())
		assert.Equal(t, 1, w.staging.Deletes())
	})
}

func TestDeleteRidesOutTransientErrors(t *testing.T) {
	for name, failure := range map[string]fakerancher.Failure{
		"503": fakerancher.Unavailable, "429": fakerancher.Throttled, "HTML 502": fakerancher.BadGateway,
		"HTML 404": fakerancher.NoBackend, "HTML 200": {Status: http.StatusOK, HTML: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fakerancher.Custom)
			w.FailNext(2, failure)
			require.NoError(t, w.ask())
			w.FailNext(5, failure)
			require.NoError(t, w.client().AwaitGone(t.Context(), identity(w.staging), ignore))
			assert.Zero(t, w.FailuresLeft())
			assert.Equal(t, fakerancher.Gone, w.staging.State())
		})
	}
}

func TestDeleteSurvivesALostAnswerAndDroppedConnections(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	proxy := w.proxy()
	var drops atomic.Int32
	w.answerWith(func(out http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			w.staging.Remove()
			drops.Store(6)
		}
		if drops.Add(-1) >= 0 {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(out, r)
	})
	w.SetFaults(fakerancher.Faults{HoldDelete: true})
	require.NoError(t, w.delete(onceAccepted(func() { w.SetFaults(fakerancher.Faults{}) })))
	assert.Equal(t, fakerancher.Gone, w.staging.State())
}

func TestAServerThatNeverTakesTheDeleteIsUnreachable(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	w.FailNext(100, fakerancher.Unavailable)
	w.problem(w.ask(), spec.CodeRancherUnreachable)
	assert.Equal(t, fakerancher.Active, w.staging.State())
}

func TestATimeoutNamesWhatIsLeft(t *testing.T) {
	for record, finalizer := range map[fakerancher.Record]string{
		fakerancher.Management:   fakerancher.ManagementFinalizer,
		fakerancher.Provisioning: fakerancher.ProvisioningFinalizer,
		fakerancher.Machines:     fakerancher.MachineFinalizer,
	} {
		for name, kind := range map[string]fakerancher.Kind{"v3": fakerancher.Custom, "v2": fakerancher.CustomV2} {
			if record == fakerancher.Machines && kind == fakerancher.Custom {
				continue
			}
			t.Run(name+" "+string(record), func(t *testing.T) {
				w := newWorld(t, kind)
				w.SetFaults(fakerancher.Faults{Linger: record})
				w.staging.Remove()
				w.config.Timeout = 1
				problem := w.problem(w.delete(ignore), spec.CodeRancherRemoving)
				assert.Contains(t, problem.Message, "Rancher says: waiting on ")
				assert.Regexp(t, "its "+string(record)+" [^;]*left, with the finalizers "+finalizer+"$", problem.Message)
				assert.Regexp(t, "again.*rancher.timeout.*--skip delete", problem.Fix)
				assert.Empty(t, w.Writes(), "no finalizer is stripped")

				w.SetFaults(fakerancher.Faults{})
				assert.NoError(t, w.delete(ignore))
			})
		}
	}
}

func TestAnUnknownTypeDoesNotMeanGone(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	w.SetFaults(fakerancher.Faults{Linger: fakerancher.Provisioning, NoV1Types: true})
	w.staging.Remove()
	w.config.Timeout = 1
	err := w.client().AwaitGone(t.Context(), identity(w.staging), ignore)
	assert.Regexp(t, "^there is no telling whether .* does not serve its v1 types", w.problem(err, spec.CodeRancherRemoving).Message)
}

func TestForbiddenMeansGoneOnlyAfterAnAcceptedDelete(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		w.SetFaults(fakerancher.Faults{ForbiddenWhenGone: true})
		require.NoError(t, w.delete(ignore))
		require.Equal(t, fakerancher.Gone, w.staging.State())
		require.NoError(t, w.client().AwaitGone(t.Context(), identity(w.staging), ignore))

		// As after a kill between the DELETE and its report.
		assert.Regexp(t, "administrator's token.*--skip delete", w.problem(w.delete(ignore), spec.CodeRancherDenied).Fix)
		w.SetFaults(fakerancher.Faults{})
		assert.NoError(t, w.delete(ignore))
	})
}

func TestARefusalFromTheStartIsNotGone(t *testing.T) {
	for name, faults := range map[string]fakerancher.Faults{
		"401": {Unauthorized: true}, "403": {Forbidden: true}, "403 but listed": {ForbiddenByID: true},
		"access withdrawn": {Withdrawn: true}, "no right to delete": {NoRemoveLink: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fakerancher.Custom)
			w.SetFaults(faults)
			w.problem(w.ask(), spec.CodeRancherDenied)
			assert.Equal(t, fakerancher.Active, w.staging.State())
		})
	}
}

func TestARefusalMidwayIsNotGone(t *testing.T) {
	for name, faults := range map[string]fakerancher.Faults{
		"401": {Unauthorized: true}, "403": {Forbidden: true}, "403 but listed": {ForbiddenByID: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fakerancher.Custom)
			faults.HoldDelete = true
			w.SetFaults(fakerancher.Faults{HoldDelete: true})
			w.problem(w.delete(onceAccepted(func() { w.SetFaults(faults) })), spec.CodeRancherDenied)
		})
	}
}

func TestANewClusterOfTheSameNameIsSpared(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		fresh := w.staging.Replace()
		now, err := w.client().Find(t.Context())
		require.NoError(t, err)
		assert.Equal(t, identity(fresh), now)

		require.NoError(t, w.delete(ignore))
		assert.Equal(t, fakerancher.Active, fresh.State())
		assert.Empty(t, w.Writes())
	})
}

func TestAnotherUIDUnderTheSameIDIsRefused(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		approved := identity(w.staging)
		approved.UID = "an-older-cluster"
		w.problem(w.client().Delete(t.Context(), approved), spec.CodeIdentityChanged)
		w.problem(w.client().AwaitGone(t.Context(), approved, ignore), spec.CodeIdentityChanged)
		assert.Empty(t, w.Writes())
	})
}

// ownsNoOtherMachine makes the token an owner's, whose right to machines ends with the last one of staging.
func (w *world) ownsNoOtherMachine() {
	w.production.Update(func(s *fakerancher.Spec) { s.Nodes = nil })
	w.SetFaults(fakerancher.Faults{ForbiddenWhenGone: true})
}

func TestAnOwnerSeesTheDeleteEndAlthoughItsRightToMachinesEndsToo(t *testing.T) {
	w := newWorld(t, fakerancher.CustomV2)
	w.ownsNoOtherMachine()
	w.config.Timeout = 1
	require.NoError(t, w.delete(ignore))
	assert.Equal(t, fakerancher.Gone, w.staging.State())
	assert.NoError(t, w.client().CheckUnprotected(t.Context(), identity(w.staging)))
}

func TestAnOwnerDeletesAClusterThatHasNoMachines(t *testing.T) {
	w := newWorld(t, fakerancher.CustomV2)
	w.ownsNoOtherMachine()
	w.staging.Update(func(s *fakerancher.Spec) { s.Nodes = nil })
	found, err := w.inspect()
	require.NoError(t, err)
	assert.Equal(t, identity(w.staging), found.Cluster)
}

func TestARecordWhoseTypeIsNotServedIsNotTakenForAbsent(t *testing.T) {
	w := newWorld(t, fakerancher.CustomV2)
	w.staging.Update(func(s *fakerancher.Spec) { s.ProvisioningAnnotations = map[string]string{"sundown/protect": "true"} })
	w.SetFaults(fakerancher.Faults{NoV1Types: true})
	w.problem(w.client().CheckUnprotected(t.Context(), identity(w.staging)), spec.CodeRancherUnreachable)
	w.problem(w.ask(), spec.CodeRancherUnreachable)
	assert.Empty(t, w.Writes())
}

func TestAnEmpty404FromSomethingElseIsNotGone(t *testing.T) {
	w := newWorld(t, fakerancher.CustomV2)
	w.ownsNoOtherMachine()
	require.NoError(t, w.ask())
	w.Intercept(func(rancher http.Handler) http.Handler {
		return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/v1/") {
				out.WriteHeader(http.StatusNotFound)
				return
			}
			rancher.ServeHTTP(out, r)
		})
	})
	w.config.Timeout = 1
	w.problem(w.client().AwaitGone(t.Context(), identity(w.staging), ignore), spec.CodeRancherRemoving)
}
