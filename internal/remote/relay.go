package remote

import (
	"bufio"
	"context"
	_ "embed" // for relay.sh
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"

	"github.com/sundown/sundown/spec"
)

//go:embed relay.sh
var relayFunction string

// maxGreeting bounds what a login may print before a relay starts.
const maxGreeting = 1 << 20

var specialToSocat = regexp.MustCompile(`[^\w/.-]`)

// DialAsRoot connects to a unix socket that only root may use. sshd would connect as the SSH user,
// so the bytes go through a program under sudo instead. That needs no forwarding, and writes nothing on the host.
func DialAsRoot(ctx context.Context, conn Conn, socket string) (net.Conn, error) {
	shell, err := conn.Interact()
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = shell.Close() })
	output := bufio.NewReader(shell)
	err = startRelay(shell, output, socket)
	if !stop() {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, errors.Join(err, shell.Close())
	}
	ours, theirs := net.Pipe()
	go func() {
		_, _ = io.Copy(shell, ours)
		_ = shell.Close()
	}()
	go func() {
		_, _ = io.Copy(ours, output)
		_ = ours.Close()
	}()
	return theirs, nil
}

// startRelay waits for each shell's answer before it writes more, since a shell reads ahead of the command that it runs.
func startRelay(input io.Writer, output *bufio.Reader, socket string) error {
	becomeRoot := `say root ''; is_root || exec sudo -n sh`
	relay := relayFunction + Call{"relay", socket, specialToSocat.ReplaceAllString(socket, `\$0`)}.String()
	for _, script := range []string{becomeRoot, relay} {
		if _, err := fmt.Fprintf(input, "{\n%s%s\n}\n", prelude, script); err != nil {
			return fmt.Errorf("start a relay to %s: %w", socket, err)
		}
		answer, err := readRecord(output)
		if err != nil {
			return fmt.Errorf("start a relay to %s: %w", socket, err)
		}
		if strings.HasSuffix(answer, "lacks") {
			return spec.Problem{
				Code:    spec.CodeHostUnsupported,
				Message: "the host has none of perl, python3 and socat, one of which Sundown needs to reach " + socket + " as root",
				Fix:     "install one of them on the host",
			}
		}
	}
	return nil
}

// readRecord returns all that comes before the end of a record with no name and no value.
func readRecord(output *bufio.Reader) (string, error) {
	var text strings.Builder
	for text.Len() < maxGreeting {
		b, err := output.ReadByte()
		if err != nil {
			return "", err
		}
		text.WriteByte(b)
		if key, ok := strings.CutSuffix(text.String(), "\x00\x00\x00"); ok {
			return key, nil
		}
	}
	return "", errors.New("the login prints without end")
}
