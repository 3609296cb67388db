package workflows

import (
	"crypto/ed25519"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	signing "github.com/sundown/sundown/internal/signers"
	"github.com/sundown/sundown/spec"
)

// keyOf is the same key for the same name.
func (w *world) keyOf(name string) ssh.Signer {
	key, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed([]byte(name + strings.Repeat(" ", ed25519.SeedSize-len(name)))))
	require.NoError(w.t, err)
	return key
}

// needs writes the signers file, and has the spec name it.
func (w *world) needs(need int, names ...string) {
	var lines []byte
	for _, name := range names {
		lines = append(append(lines, name+" "...), ssh.MarshalAuthorizedKey(w.keyOf(name).PublicKey())...)
	}
	w.spec.Approval = &spec.Signatures{Signers: filepath.Join(w.spec.Terraform.Dir, "allowed_signers"), Need: need}
	require.NoError(w.t, os.WriteFile(w.spec.Approval.Signers, lines, 0o600))
}

func (w *world) signature(name, cluster, run, plan string) spec.Approval {
	signature, err := signing.Sign(spec.TextToSign(cluster, run, plan), w.keyOf(name))
	require.NoError(w.t, err)
	return spec.Approval{Signature: signature, By: "the boss"}
}

// signsAt has someone sign the plan of a run that must be waiting, and must have changed nothing.
func (w *world) signsAt(minute time.Duration, name, rejection string) {
	w.at(minute*time.Minute, spec.StatusWaiting, func(r spec.Report) {
		assert.Empty(w.t, w.acts())
		w.send(UpdateApprove, w.signature(name, r.Name, r.Run.ID, r.Plan), rejection)
	})
}

func signedBy(r spec.Report) (names []string) {
	for _, approval := range r.Run.Approvals {
		if approval.Verified {
			names = append(names, approval.By)
		}
	}
	return names
}

func TestOnlyEnoughDifferentSignersOfThisPlanStartARun(t *testing.T) {
	w := newWorld(t, 2)
	w.needs(2, "first", "second")
	w.signsAt(1, "first", "")
	w.signsAt(2, "first", "")
	w.signsAt(3, "unlisted", "not among this run's signers")
	w.at(4*time.Minute, spec.StatusWaiting, func(r spec.Report) {
		assert.Equal(t, []string{"second"}, r.Signatures.Unsigned)
		w.send(UpdateApprove, spec.Approval{}, "only signed approvals")
		w.send(UpdateApprove, spec.Approval{Signature: "yes"}, "no signature")
		w.send(UpdateApprove, w.signature("second", "other", r.Run.ID, r.Plan), "no signature")
		w.send(UpdateApprove, w.signature("second", r.Name, "an earlier run", r.Plan), "no signature")
		w.send(UpdateApprove, w.signature("second", r.Name, r.Run.ID, "an earlier plan"), "no signature")
	})
	w.at(5*time.Minute, spec.StatusWaiting, func(r spec.Report) { w.send(UpdateRetry, w.command(spec.Request{Plan: r.Plan}), "") })
	w.signsAt(6, "second", "")

	report := w.run(Teardown, spec.Request{Yes: true})

	assert.Equal(t, spec.StatusDone, report.Status)
	assert.Equal(t, []string{"first", "second"}, signedBy(report))
	assert.Len(t, report.Run.Approvals, 2)
}

func TestNoEditDuringARunGetsRoundItsSignatures(t *testing.T) {
	for name, edit := range map[string]func(*world){
		"no approval":  func(w *world) { w.spec.Approval = nil },
		"a lower need": func(w *world) { w.needs(1, "first", "second") },
		"a new signer": func(w *world) { w.needs(2, "first", "second", "friend") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			w.needs(2, "first", "second")
			w.at(time.Minute, spec.StatusWaiting, func(r spec.Report) {
				edit(w)
				approval := w.signature("first", r.Name, r.Run.ID, r.Plan)
				approval.Spec, _ = json.Marshal(w.spec)
				w.send(UpdateApprove, approval, "")
			})
			w.at(2*time.Minute, spec.StatusWaiting, func(spec.Report) { w.send(UpdateRetry, w.command(spec.Request{Yes: true}), "") })
			w.signsAt(3, "friend", "not among")
			w.signsAt(4, "second", "")
			assert.Equal(t, []string{"first", "second"}, signedBy(w.run(Teardown, spec.Request{})))
		})
	}
}

func TestASignatureDoesNotOutliveItsKeyOrItsPlan(t *testing.T) {
	for name, change := range map[string]func(*world){
		"the key is taken out": func(w *world) { w.needs(2, "second", "third") },
		"the plan grows": func(w *world) {
			w.state.Changes = append(w.state.Changes, deletion("aws_db_instance.orders"))
			w.send(UpdateRetry, w.command(spec.Request{Yes: true}), "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			w.needs(2, "first", "second", "third")
			w.signsAt(1, "first", "")
			w.at(70*time.Second, spec.StatusWaiting, func(spec.Report) { change(w) })
			w.signsAt(2, "second", "")
			w.signsAt(3, "third", "")
			assert.Equal(t, spec.StatusDone, w.run(Teardown, spec.Request{}).Status)
		})
	}
}

func TestSignaturesSurviveContinueAsNew(t *testing.T) {
	w := newWorld(t, 1)
	w.needs(2, "first", "second")
	w.signsAt(1, "first", "")
	w.at(2*time.Minute, spec.StatusWaiting, func(spec.Report) {
		w.spec.Approval = nil
		w.env.SetContinueAsNewSuggested(true)
		w.send(UpdateRetry, w.command(spec.Request{Yes: true}), "")
	})
	w.next = func() { w.signsAt(1, "second", "") }
	assert.Equal(t, []string{"first", "second"}, signedBy(w.run(Teardown, spec.Request{})))
	assert.Equal(t, 2, w.histories)
}

func TestARefusedResumeLeavesTheRunItsPlanAndItsSigners(t *testing.T) {
	w := newWorld(t, 1)
	w.needs(2, "first", "second")
	w.signsAt(1, "first", "")
	w.at(70*time.Second, spec.StatusWaiting, func(spec.Report) {
		w.send(UpdateRetry, w.command(spec.Request{Plan: "another"}), "has another plan")
		w.needs(1, "friend")
		w.spec.Name = "other"
		w.send(UpdateRetry, w.command(spec.Request{}), "this is the run of staging")
	})
	w.at(80*time.Second, spec.StatusWaiting, func(spec.Report) { w.needs(2, "first", "second") })
	w.signsAt(2, "second", "")
	assert.Equal(t, spec.StatusDone, w.run(Teardown, spec.Request{}).Status)
}

func TestASignedRunTakesNoNewLossAndNoOtherDigest(t *testing.T) {
	w := newWorld(t, 1)
	w.needs(1, "first")
	w.signsAt(1, "first", "")
	w.during("PurgeHost", "n0", func() {
		w.send(UpdateRetry, spec.Request{Lose: []string{"orders"}}, "nobody has signed")
		w.send(UpdateRetry, w.command(spec.Request{Plan: "another"}), "has another plan")
		w.send(UpdateSkip, spec.Request{Skip: []string{"purge"}}, "")
	})
	assert.Equal(t, spec.StatusDone, w.run(Teardown, spec.Request{}).Status)
}
