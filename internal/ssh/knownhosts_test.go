package ssh

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

// opensshLogsIn reports whether the real client, with these options alone, trusts the server and logs in.
// It is the lab's, since Debian 12's ignores wildcards in principals.
func (w *world) opensshLogsIn(s *server, options ...string) bool {
	args := []string{"-v", "-F", "none", "-i", w.keyFile, "-p", strconv.Itoa(s.port), "rke@127.0.0.1"}
	for _, option := range append(options, "BatchMode=yes", "StrictHostKeyChecking=yes", "UpdateHostKeys=no", "GlobalKnownHostsFile=none") {
		args = append(args, "-o", option)
	}
	output, _ := exec.Command(tools.Need(w.T, tools.OpenSSH), args...).CombinedOutput() // it fails in any case, since the server has no shell
	return strings.Contains(string(output), "Authenticated to")
}

func TestKnownHostsCommandIsCalledAsSSHCallsIt(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	command := "/bin/sh " + w.write("lookup", `printf '<%s>' "$@" >>~/calls; cat ~/listed`) + ` %I %H %t %f %K "%h %p" ${HOME}`
	w.write(".ssh/config", "KnownHostsCommand "+command)
	access := w.access(s)
	access.SSH.KnownHosts, access.SSH.HostKeys = "", spec.HostKeysStrict
	assert.Contains(t, w.refusal(w.login(access), spec.CodeSSHConfig).Message, "listed: No such file")

	w.write("listed", s.name()+" "+publicLine(s.hostKey()))
	calls := w.write("calls", "")
	require.NoError(t, w.login(access))
	ours := must(readText(calls))
	w.write("calls", "")
	require.True(t, w.opensshLogsIn(s, "UserKnownHostsFile="+inHome("known"), "KnownHostsCommand="+command))
	assert.Equal(t, must(readText(calls)), ours)

	s.useHostKeys(signerOf(newKey()))
	access.SSH.HostKeys = spec.HostKeysAcceptNew
	w.refusal(w.login(access), spec.CodeHostKeyChanged)
}

func TestHostKeysAreCheckedAgainstKnownHosts(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	own, other := " "+publicLine(s.hostKey()), " "+publicLine(signerOf(newKey()).PublicKey())
	for name, test := range map[string]struct {
		known string
		want  spec.Code
	}{
		"plain":                {known: s.name() + own},
		"hashed":               {known: knownhosts.HashHostname(s.name()) + own},
		"in a list":            {known: "node.example.com," + s.name() + own},
		"by pattern":           {known: "[127.0.0.?]:*" + own},
		"after an older key":   {known: s.name() + other + s.name() + own},
		"after rubbish":        {known: "# note\n\nrubbish\n@odd\n|1|x ssh-rsa ?\n" + s.name() + own},
		"saved on Windows":     {known: "\ufeff" + s.name() + strings.ReplaceAll(own, "\n", " my old host key\r\n")},
		"absent":               {"node.example.com" + own, spec.CodeHostKeyUnknown},
		"commented out":        {"#a," + s.name() + own, spec.CodeHostKeyUnknown},
		"without its port":     {known: "127.0.0.1" + own},
		"hashed without it":    {known: knownhosts.HashHostname("127.0.0.1") + own},
		"changed on its port":  {"127.0.0.1" + own + s.name() + other, spec.CodeHostKeyChanged},
		"negated":              {"[*,!" + s.name() + own, spec.CodeHostKeyUnknown},
		"of another port":      {"127.0.0.1" + other, spec.CodeHostKeyUnknown},
		"only an authority":    {"@cert-authority *" + own, spec.CodeHostKeyUnknown},
		"changed":              {s.name() + other, spec.CodeHostKeyChanged},
		"changed behind a BOM": {"\ufeff" + s.name() + other, spec.CodeHostKeyChanged},
		"revoked":              {s.name() + own + "@revoked *" + own, spec.CodeHostKeyChanged},
	} {
		access := w.access(s)
		access.SSH.KnownHosts, access.SSH.HostKeys = w.write(name, test.known), spec.HostKeysStrict
		err := w.login(access)
		if !strings.Contains(test.known, "\ufeff") {
			assert.Equal(t, err == nil, w.opensshLogsIn(s, "UserKnownHostsFile=\""+access.SSH.KnownHosts+"\""), "ssh disagrees: %s", name)
		}
		if test.want == "" {
			require.NoError(t, err, name)
			continue
		}
		require.Error(t, err, name)
		assert.Contains(t, w.refusal(err, test.want).Message, fingerprint(s.hostKey()))
		access.SSH.HostKeys = spec.HostKeysAcceptNew
		assert.Equal(t, test.want == spec.CodeHostKeyUnknown, w.login(access) == nil, "accept-new, %s", name)
	}
}

func TestTheKindOfKeyOnRecordIsAskedFor(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	keys := []ssh.Signer{
		signerOf(newKey()),
		must(ssh.NewSignerFromKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)))),
		must(ssh.NewSignerFromKey(must(rsa.GenerateKey(rand.Reader, 2048)))),
	}
	s.useHostKeys(keys...)
	for _, key := range keys {
		w.write("known", s.name()+" "+publicLine(key.PublicKey()))
		require.NoError(t, w.login(w.access(s)), key.PublicKey().Type())
	}
	s.useHostKeys(keys[0])
	w.refusal(w.login(w.access(s)), spec.CodeHostKeyChanged)
}

func TestHostCertificates(t *testing.T) {
	w := newWorld(t)
	s, key := w.server(), signerOf(newKey())
	ca := must(ssh.NewSignerFromKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
	w.write("known", "@cert-authority 127.0.0.* "+publicLine(ca.PublicKey()))
	access := w.access(s)
	access.SSH.HostKeys = spec.HostKeysStrict
	show := func(cert *ssh.Certificate) error {
		s.useHostKeys(key, must(ssh.NewCertSigner(cert, key)))
		return w.login(access)
	}
	require.NoError(t, show(certify(ca, key.PublicKey(), ssh.HostCert, "127.0.0.1", time.Hour)))
	require.NoError(t, w.reuse(access, s, check), "the pin is the key, which outlives its certificate")
	for principal, want := range map[string]bool{"127.0.0.*": true, "127.0.?.1": true, "127.0.1.*": false, "127.0.0.[1]": false} {
		assert.Equal(t, want, show(certify(ca, key.PublicKey(), ssh.HostCert, principal, time.Hour)) == nil, principal)
		assert.Equal(t, want, w.opensshLogsIn(s, "UserKnownHostsFile="+inHome("known")), "ssh, %s", principal)
	}

	expired := show(certify(ca, key.PublicKey(), ssh.HostCert, "127.0.0.1", -time.Hour))
	assert.Contains(t, w.refusal(expired, spec.CodeHostKeyUnknown).Message, "expired")
	w.refusal(show(certify(ca, key.PublicKey(), ssh.HostCert, "other.example.com", time.Hour)), spec.CodeHostKeyUnknown)
	w.refusal(show(certify(ca, key.PublicKey(), ssh.UserCert, "127.0.0.1", time.Hour)), spec.CodeHostKeyUnknown)
	w.refusal(show(certify(key, key.PublicKey(), ssh.HostCert, "127.0.0.1", time.Hour)), spec.CodeHostKeyUnknown)
}

func TestAcceptNewRecordsEachHostOnceUnderConcurrency(t *testing.T) {
	w := newWorld(t)
	want := []string{"old.example.com " + strings.TrimSpace(publicLine(signerOf(newKey()).PublicKey()))}
	file := w.write("known", want[0]) // with no newline at its end
	var hosts []facts.Access
	for range 8 {
		s := w.server()
		hosts = append(hosts, w.access(s), w.access(s), w.access(s))
		want = append(want, s.name()+" "+strings.TrimSpace(publicLine(s.hostKey())))
	}
	require.NoError(t, w.loginAll(hosts...))
	assert.ElementsMatch(t, want, strings.Split(strings.TrimSpace(must(readText(file))), "\n"))
}

func TestWithoutAFileAKeyIsTrustedForOneRun(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	access, first := w.access(s), fingerprint(s.hostKey())
	access.SSH.KnownHosts = os.DevNull
	require.NoError(t, w.login(access))
	s.useHostKeys(signerOf(newKey()))
	require.NoError(t, w.login(access))
	w.refusal(w.pool.Reuse(t.Context(), access, first, check), spec.CodeIdentityChanged)
}

func TestHostKeyAliasNamesTheRecord(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	w.write(".ssh/config", "HostKeyAlias Worker")
	w.write("known", "WORKER "+publicLine(signerOf(newKey()).PublicKey()))
	assert.Contains(t, w.refusal(w.login(w.access(s)), spec.CodeHostKeyChanged).Fix, "ssh-keygen -R worker -f ")
}
