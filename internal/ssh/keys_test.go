package ssh

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestKeyFilesAsPeopleHaveThem(t *testing.T) {
	w := newWorld(t)
	access := w.access(w.server())
	text := must(readText(w.keyFile))
	access.SSH.KeyFile = w.write("windows", "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	require.NoError(t, w.login(access))

	for file, cause := range map[string]string{
		inHome("missing"): "cannot be read",
		w.write("half.pub", publicLine(signerOf(w.key).PublicKey())): "not a usable private key",
		w.write("cut", text[:len(text)/2]):                           "not a usable private key",
		"":                                                           "neither an SSH agent nor ~/.ssh",
	} {
		access.SSH.KeyFile = file
		problem := w.refusal(w.login(access), spec.CodeSSHKey)
		assert.Contains(t, problem.Message, cause)
		assert.NotContains(t, problem.Message, strings.Split(text, "\n")[2])
	}

	access.SSH.KeyFile = ""
	w.Setenv("SSH_AUTH_SOCK", inHome("stale"))
	w.writeKey(".ssh/id_ed25519", newKey(), "")
	w.refusal(w.login(access), spec.CodeSSHLogin)
	w.writeKey(".ssh/id_rsa", w.key, "")
	require.NoError(t, w.login(access))
}

func TestANamedKeyIsOfferedAloneHoweverFullTheAgent(t *testing.T) {
	w := newWorld(t)
	var keys []agent.AddedKey
	for range 10 {
		keys = append(keys, agent.AddedKey{PrivateKey: newKey()})
	}
	w.startAgent(append(keys, agent.AddedKey{PrivateKey: w.key})...)
	s := w.server()
	var offers atomic.Int32
	count := func() { offers.Add(1) }
	s.beforeLogin.Store(&count)
	access := w.access(s)
	access.SSH.KeyFile = w.write("half.pub", publicLine(signerOf(w.key).PublicKey()))
	require.NoError(t, w.login(access))
	assert.EqualValues(t, 1, offers.Load())
}

func TestIdentitiesOnlyKeepsTheAgentsOtherKeysBack(t *testing.T) {
	w := newWorld(t)
	w.startAgent(agent.AddedKey{PrivateKey: w.key})
	w.writeKey("other", newKey(), "")
	access := w.access(w.server())
	access.SSH.KeyFile = ""
	w.write(".ssh/config", "IdentityFile ~/other")
	require.NoError(t, w.login(access))
	w.write(".ssh/config", "IdentityFile ~/other\nIdentitiesOnly yes")
	w.refusal(w.login(access), spec.CodeSSHLogin)
}

func TestUnlockAsksOnceAndOnlyWhenNeeded(t *testing.T) {
	w := newWorld(t)
	access := w.through(w.server(), w.server())
	plain := access
	access.SSH.KeyFile = w.writeKey(".ssh/id_ed25519", w.key, "sesame")
	undiscovered := facts.Access{}
	var asked []string
	unlock := func(answer string, hosts ...facts.Access) error {
		asked = nil
		return w.pool.Unlock(hosts, func(file string) ([]byte, error) {
			asked = append(asked, file)
			return []byte(answer), nil
		})
	}

	assert.Contains(t, w.refusal(w.login(access), spec.CodeSSHKey).Fix, "ssh-add "+access.SSH.KeyFile)
	require.NoError(t, unlock("", plain))
	assert.Empty(t, asked)
	require.NoError(t, unlock("", undiscovered, undiscovered))
	assert.Equal(t, []string{access.SSH.KeyFile}, asked)
	assert.NotContains(t, w.refusal(unlock("barley", access), spec.CodeSSHKey).Message, "barley")

	w.startAgent(agent.AddedKey{PrivateKey: w.key})
	require.NoError(t, unlock("", access, undiscovered))
	assert.Empty(t, asked)
	require.NoError(t, w.login(access))

	w.Setenv("SSH_AUTH_SOCK", "")
	require.NoError(t, unlock("sesame", access, access, undiscovered))
	assert.Len(t, asked, 1)
	require.NoError(t, w.login(access))
}

func TestOnlyTheCertificateThatWasUsedIsWarnedAbout(t *testing.T) {
	w := newWorld(t)
	ca, stranger := signerOf(newKey()), newKey()
	access := w.access(w.server())
	access.SSH.KeyFile = ""
	notes := func(keys ...agent.AddedKey) (notes []string) {
		w.startAgent(keys...)
		require.NoError(t, w.pool.Fresh(t.Context(), access, func(_ context.Context, conn *Conn) error {
			notes = conn.Notes
			return nil
		}))
		return notes
	}
	unrelated := agent.AddedKey{PrivateKey: stranger, Certificate: certify(ca, signerOf(stranger).PublicKey(), ssh.UserCert, "rke", time.Minute)}
	lasting := func(life time.Duration) agent.AddedKey {
		return agent.AddedKey{PrivateKey: w.key, Certificate: certify(ca, signerOf(w.key).PublicKey(), ssh.UserCert, "rke", life)}
	}
	assert.Empty(t, notes(unrelated, lasting(2*time.Hour)))
	assert.Len(t, notes(unrelated, lasting(30*time.Minute)), 1)
}
