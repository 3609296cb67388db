package e2e_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

func TestTheFleetShowsASweptClusterWaitForItsSignatureAndWhatItLeaves(t *testing.T) {
	w, m := newFleet(t)
	w.Write("allowed_signers", "on-call "+w.PublicKey)
	signed, lasting := w.Spec, w.Spec
	signed.TTL, signed.Approval = spec.Duration(4*time.Hour), &spec.Signatures{Signers: filepath.Join(w.Home, "allowed_signers")}
	lasting.Name = "lasting"
	m.Put(lab.ClusterName, signed)
	m.Put(lasting.Name, lasting)
	young := w.twin("young", map[string]string{"sundown/ttl": "30d"})
	m.Worker()
	before := w.look()

	m.Run("destroy", "--cluster", "lasting", "--yes").Exits(3)
	m.Run("schedule", "create", "--cluster", lab.ClusterName, "--at", "in 2h", "--yes").Exits(0)
	assert.Equal(t, map[string]spec.Verdict{"staging": spec.VerdictStarted, "@young": spec.VerdictUnexpired}, verdicts(m.Run("sweep", "--execute", "--json").Exits(0)))
	assert.Contains(t, m.Temporal("workflow", "update", "execute", "-w", "sundown/staging", "--name", "approve").Exits(1).Stderr, "only signed approvals")

	fleet := m.Run("status", "--all").Exits(0).Stdout
	assert.Regexp(t, `lasting +refused .* never`, fleet)
	assert.Regexp(t, `lasting was refused at .*"lasting"`, fleet)
	assert.Regexp(t, `staging +waiting .* \(expired\) +\w{3} \d{4}-.* on-call`, fleet)
	assert.Regexp(t, `young +no run +`+time.Now().AddDate(0, 0, 23).UTC().Format("Mon 2006-01"), fleet)
	assert.Equal(t, before, w.look())

	record := m.Run("approve", lab.ClusterName, "--yes", "-i", w.Spec.SSH.KeyFile, "--json").Exits(0).Report().Run
	w.assertGone()
	assert.True(t, young.Exists())
	assert.Equal(t, "a sweep", record.Requests[0].By)
	m.Run("destroy", "--cluster", lab.ClusterName, "--yes").Exits(0)
	operator.Eventually(t, "the list of runs", func() bool { return len(historyOf(m.Shell)) == 3 })
	assert.Regexp(t, `staging +done .* 1 machine`, m.Run("status", "--all").Exits(0).Stdout)
}
