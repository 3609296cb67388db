package lab

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// Secrets returns texts that must show in no output: every token so far, and a line of every private key.
func (l *Lab) Secrets() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.secrets)
}

func (l *Lab) keepSecret(secret string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.secrets = append(l.secrets, secret)
	return secret
}

func (l *Lab) newToken() string { return l.keepSecret(strings.ToLower(rand.Text())) }

// keepSecretKey keeps single lines, which a search finds however line ends were escaped.
// The first line of the body is left out, since keys of one type share much of it.
func (l *Lab) keepSecretKey(pemText string) {
	const fullLine = 64
	for _, line := range strings.Split(pemText, "\n")[2:] {
		if len(line) >= fullLine {
			l.keepSecret(line)
		}
	}
}

// newSSHKey returns a key as ssh-keygen would write its two files.
func newSSHKey() (private, public string, err error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", "", err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return "", "", err
	}
	publicKey, err := ssh.NewPublicKey(key.Public())
	if err != nil {
		return "", "", err
	}
	return string(pem.EncodeToMemory(block)), string(ssh.MarshalAuthorizedKey(publicKey)), nil
}
