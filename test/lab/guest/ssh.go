package guest

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// Run runs a bash script as root in the guest, and returns its output, trimmed. Every command must succeed.
func (g *Guest) Run(script string) string {
	g.t.Helper()
	out, err := g.run(script, nil)
	g.must(err)
	return strings.TrimSpace(out)
}

// WriteFile writes a file in the guest, and any folder that it lacks.
func (g *Guest) WriteFile(path, text string, mode fs.FileMode) {
	g.t.Helper()
	g.write(path, strings.NewReader(text), mode)
}

// Upload copies one of this machine's programs into the guest.
func (g *Guest) Upload(program, path string) {
	g.t.Helper()
	file, err := os.Open(program)
	g.must(err)
	defer file.Close()
	g.write(path, file, 0o755)
}

func (g *Guest) write(path string, content io.Reader, mode fs.FileMode) {
	g.t.Helper()
	_, err := g.run(fmt.Sprintf("install -D -m %o /dev/stdin '%s'", mode, path), content)
	g.must(err)
}

func (g *Guest) run(script string, input io.Reader) (string, error) {
	if g.client == nil {
		if err := g.connect(); err != nil {
			return "", err
		}
	}
	session, err := g.client.NewSession()
	if err != nil {
		return "", err
	}
	defer session.Close()
	defer time.AfterFunc(Patience, func() { _ = session.Close() }).Stop()
	var stdout, stderr bytes.Buffer
	session.Stdin, session.Stdout, session.Stderr = input, &stdout, &stderr
	if err := session.Run("set -eo pipefail\n" + script); err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", script, err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

// connect waits until the guest has booted. The connection is kept, since a login takes seconds.
func (g *Guest) connect() error {
	config, err := g.login()
	if err != nil {
		return err
	}
	err = await("sshd", g.qemu, func() (err error) {
		if strings.Contains(g.qemu.Output(), "Kernel panic") {
			return errPanic
		}
		g.client, err = ssh.Dial("tcp", net.JoinHostPort(g.Address, "22"), config)
		return err
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, g.qemu.Output())
	}
	_, err = g.run("systemctl is-system-running --wait || { systemctl --failed; exit 1; }", nil)
	return err
}

func (g *Guest) login() (*ssh.ClientConfig, error) {
	key, err := os.ReadFile(g.lab.KeyFile)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey(key)
	if err != nil {
		return nil, err
	}
	known, err := knownhosts.New(g.lab.KnownHosts)
	return &ssh.ClientConfig{User: "root", Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: known, Timeout: 5 * time.Second}, err
}

func (g *Guest) disconnect() {
	if g.client != nil {
		_ = g.client.Close() // the guest may have closed it
		g.client = nil
	}
}
