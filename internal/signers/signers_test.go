package signers

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

var text = spec.TextToSign("staging", "run-1", "0123")

func keygen(t *testing.T, args ...string) (string, error) {
	cmd := exec.Command(filepath.Join(filepath.Dir(tools.Need(t, tools.OpenSSH)), "ssh-keygen"), args...)
	cmd.Stdin = strings.NewReader(text)
	out, err := cmd.Output()
	return string(out), err
}

// key is a pair that ssh-keygen made.
type key struct {
	ssh.Signer
	file, public string
}

func newKey(t *testing.T, kind string) key {
	k := key{file: filepath.Join(t.TempDir(), "key")}
	_, err := keygen(t, "-q", "-t", kind, "-N", "", "-f", k.file)
	require.NoError(t, err)
	private, err := os.ReadFile(k.file)
	require.NoError(t, err)
	k.Signer, err = ssh.ParsePrivateKey(private)
	require.NoError(t, err)
	k.public = strings.TrimSpace(string(ssh.MarshalAuthorizedKey(k.PublicKey())))
	return k
}

func written(t *testing.T, content string) string {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	return file
}

func keygenAccepts(t *testing.T, allowed, name, signature string) bool {
	_, err := keygen(t, "-Y", "verify", "-n", spec.SignatureNamespace, "-f", allowed, "-I", name, "-s", written(t, signature))
	return err == nil
}

func TestSignaturesAreThoseOfSSHKeygen(t *testing.T) {
	for _, kind := range []string{"ed25519", "ecdsa", "rsa"} {
		k := newKey(t, kind)
		ours, err := Sign(text, k.Signer)
		require.NoError(t, err)
		assert.True(t, keygenAccepts(t, written(t, "alice "+k.public+"\n"), "alice", ours), kind)

		theirs, err := keygen(t, "-Y", "sign", "-n", spec.SignatureNamespace, "-f", k.file)
		require.NoError(t, err)
		verified, err := Verify(text, strings.ReplaceAll(theirs, "\n", "\r\n"))
		require.NoError(t, err)
		assert.Equal(t, ssh.FingerprintSHA256(k.PublicKey()), verified.Key)
		assert.True(t, keygenAccepts(t, written(t, "alice "+k.public+"\n"), "alice", verified.Armored), kind)

		_, err = Verify(spec.TextToSign("staging", "run-2", "0123"), theirs)
		assert.Error(t, err, "another run")
		forGit, err := keygen(t, "-Y", "sign", "-n", "git", "-f", k.file)
		require.NoError(t, err)
		_, err = Verify(text, forGit)
		assert.Error(t, err, "another namespace")
	}
}

func TestALineAllowsAKeyExactlyIfSSHKeygenSaysSo(t *testing.T) {
	k := newKey(t, "ed25519")
	signature, err := Sign(text, k.Signer)
	require.NoError(t, err)
	accepted := 0
	for _, start := range []string{
		`alice`, `  alice,a@example.com`, `"alice"`, "alice\t", `!bob,alice`, `#alice`, ``, `alice cert-authority`, `alice unheard-of`,
		`alice namespaces="git"`, `alice namespaces="git,sundown"`, `alice NAMESPACES="sun*"`, `alice namespaces="*,!sundown"`,
		`alice namespaces="Sundown"`, `alice namespaces="[s]undown"`, `alice namespaces="\sundown"`, `alice namespaces="!git"`,
		`alice namespaces="s?n*n"`, `alice namespaces="*,![s]undown"`, `alice namespaces="!sun*,sundown"`,
		`alice valid-after="20200101"`, `alice valid-after="22000101Z"`, `alice valid-before="202001011200"`, `alice valid-before="2200-01-01"`,
		`alice namespaces="sundown",valid-before="22000101120000UTC"`, `alice valid-before="220001"`,
	} {
		file := written(t, start+" "+k.public+" a comment\n")
		found, err := Read(spec.Signatures{Signers: file}, time.Now())
		if assert.Equal(t, keygenAccepts(t, file, "alice", signature), err == nil, "%s: %v", start, err) && err == nil {
			assert.Equal(t, "alice", found[0].Name)
			accepted++
		}
	}
	assert.Equal(t, 11, accepted)
}

func TestLinesThatShareANameOrAKeyAreOnePerson(t *testing.T) {
	a, b, c, d := newKey(t, "ed25519").public, newKey(t, "ed25519").public, newKey(t, "ed25519").public, newKey(t, "ed25519").public
	clean := "alice " + a + "\nal " + b + "\nAlice,al " + c + "\nadmin " + a + "\nbob " + d + "\n"
	for _, content := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n")} {
		file := written(t, content)
		found, err := Read(spec.Signatures{Signers: file, Need: 2}, time.Now())
		require.NoError(t, err)
		assert.Equal(t, []string{"alice", "al", "Alice", "admin", "bob"}, lists.Map(found, func(s facts.Signer) string { return s.Name }))
		_, err = Read(spec.Signatures{Signers: file, Need: 3}, time.Now())
		assert.ErrorContains(t, err, "who can sign is 2")
	}
}

func TestAPrivateKeyInPlaceOfTheFileIsRefusedAndNotQuoted(t *testing.T) {
	file := newKey(t, "ed25519").file
	_, err := Read(spec.Signatures{Signers: file}, time.Now())
	require.ErrorContains(t, err, file+":1: this is not a name followed by a public key")
	assert.NotContains(t, err.Error(), "PRIVATE")
}
