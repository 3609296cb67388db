package ssh

import (
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/spec"
)

func TestARevokedHostKeyIsRefused(t *testing.T) {
	w := newWorld(t)
	plain, certified, bystander := w.server(), w.server(), w.server()
	ca, key := signerOf(newKey()), signerOf(newKey())
	certified.useHostKeys(must(ssh.NewCertSigner(certify(ca, key.PublicKey(), ssh.HostCert, "127.0.0.1", time.Hour), key)))
	w.write("known", "@cert-authority * "+publicLine(ca.PublicKey()))
	keys := publicLine(plain.hostKey()) + publicLine(ca.PublicKey())
	w.write("a list", "\ufeff# stolen\r\n\r\n"+keys)
	must(exec.Command("ssh-keygen", "-k", "-f", inHome("krl"), w.write("keys", keys)).Output())

	for _, file := range []string{`"~/a list"`, inHome("krl")} {
		w.write(".ssh/config", "RevokedHostKeys "+file)
		for _, s := range []*server{plain, certified} {
			assert.Contains(t, w.refusal(w.login(w.access(s)), spec.CodeHostKeyChanged).Message, "is revoked in "+inHome(""))
		}
		require.NoError(t, w.login(w.access(bystander)), file)
	}
	assert.NotContains(t, must(readText(inHome("known"))), plain.name())

	for _, file := range []string{inHome("absent"), w.write("text", "no key\n"), w.write("short", "SSHKRL\n\x00")} {
		w.write(".ssh/config", "RevokedHostKeys "+file)
		assert.Contains(t, w.refusal(w.login(w.access(bystander)), spec.CodeSSHConfig).Message, file)
	}
	w.write(".ssh/config", "RevokedHostKeys none")
	require.NoError(t, w.loginAll(w.access(plain), w.access(certified)))
}
