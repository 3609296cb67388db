package ssh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/spec"
)

// krlMagic begins a key revocation list, which is the binary form of RevokedHostKeys.
const krlMagic = "SSHKRL\n\x00"

// checkNotRevoked applies RevokedHostKeys. As in ssh, a file that cannot be read admits no host.
func (h *hop) checkNotRevoked(ctx context.Context, key ssh.PublicKey) error {
	for _, file := range h.trust.revocations {
		if listed, err := revokes(ctx, file, key); err != nil {
			return fault.New(spec.CodeSSHConfig, "make it a readable list of public keys, or a revocation list from `ssh-keygen -k`",
				"cannot check host keys against RevokedHostKeys %s: %v", file, err)
		} else if listed {
			return fault.New(spec.CodeHostKeyChanged, "make sure that this is the right host, and give it a new key or certificate",
				"the key of %s, %s, is revoked in %s", h, fingerprint(key), file)
		}
	}
	return nil
}

func revokes(ctx context.Context, file string, key ssh.PublicKey) (bool, error) {
	data, err := files.Read(file, files.MaxSSH)
	if err != nil {
		return false, err
	}
	if bytes.HasPrefix(data, []byte(krlMagic)) {
		return krlRevokes(ctx, file, key)
	}
	cert, isCert := key.(*ssh.Certificate)
	for i, line := range strings.Split(string(files.Text(data)), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		listed, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil {
			return false, fmt.Errorf("line %d is not a public key", i+1)
		}
		if fingerprint(listed) == fingerprint(key) || isCert && fingerprint(listed) == fingerprint(cert.SignatureKey) {
			return true, nil
		}
	}
	return false, nil
}

// krlRevokes asks ssh-keygen, which exits with 1 for a revoked key and with 255 for any trouble.
func krlRevokes(ctx context.Context, krl string, key ssh.PublicKey) (bool, error) {
	keyFile, err := writeTemp("sundown-host-key-", ssh.MarshalAuthorizedKey(key))
	if err != nil {
		return false, err
	}
	defer os.Remove(keyFile)
	_, err = outputOf(ctx, "", []string{"ssh-keygen", "-Q", "-f", krl, keyFile}, nil)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return true, nil
	}
	return false, err
}
