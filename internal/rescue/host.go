package rescue

import (
	"bufio"
	"cmp"
	"context"
	_ "embed" // for rescue.sh
	"errors"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

//go:embed rescue.sh
var functions string

// maxFiles stops at a folder of snapshots that turns out to hold much else.
const maxFiles = 10_000

// file is one file on the host.
type file struct {
	path string
	size int64
	// checksum is its SHA-256, in hex.
	checksum string
}

// listing is what matched the patterns, and the files among and below that.
type listing struct {
	matches []string
	files   []file
	// needsRoot is set if the SSH user cannot read them all.
	needsRoot bool
}

// list tries sudo only where it has to, since a host may report each refused try.
func list(ctx context.Context, conn remote.Conn, patterns []string, checksums bool) (found listing, err error) {
	calls, run := []remote.Call{{"describe"}}, remote.Query
	if checksums {
		calls, run = append(calls, remote.Call{"with_checksums"}), remote.Run // reading gigabytes has no fixed time
	}
	for _, pattern := range patterns {
		calls = append(calls, remote.Call{"look", path.Dir(pattern), path.Base(pattern)})
	}
	answer, err := run(ctx, conn, found.script(calls...))
	if closed := answer.Names("closed"); err == nil && len(closed) > 0 {
		found.needsRoot = true
		if answer, err = run(ctx, conn, found.script(calls...)); err == nil && (!answer.Has("root", "") || len(answer["closed"]) > 0) {
			return found, fault.New(spec.CodeRescueFailed, "log in as root, or allow sudo without a password",
				"user %s cannot read %s, where snapshots or tokens may be", conn.Info().User, prose.Few(closed, 3))
		}
	}
	if err = cmp.Or(err, check(answer, conn.Info().User)); err != nil {
		return found, err
	}
	found.matches = answer.Names("found")
	for _, name := range answer.Names("size") {
		size, err := strconv.ParseInt(answer["size"][name], 10, 64)
		checksum, _, _ := strings.Cut(answer["checksum"][name], " ")
		if err != nil || checksums && checksum == "" {
			return found, fault.New(spec.CodeRescueFailed, "if it was being replaced, run the same command again; otherwise check the host's disk", "the host could not read %s", name)
		}
		found.files = append(found.files, file{name, size, checksum})
	}
	return found, nil
}

func check(answer remote.Records, user string) error {
	switch {
	case answer == nil:
		return fault.New(spec.CodeRescueFailed, "log in as a user with a shell", "user %s may run no command, and copying the snapshots needs to", user)
	case len(answer["lacks"]) > 0:
		return fault.New(spec.CodeRescueFailed, "install coreutils on the host", "the host has no %s, and copying the snapshots needs it", answer.Names("lacks")[0])
	case len(answer["size"]) > maxFiles:
		return fault.New(spec.CodeRescueFailed, "move what is no snapshot out of there", "%s hold more than %d files", prose.Few(answer.Names("found"), 3), maxFiles)
	}
	return nil
}

func (l listing) script(calls ...remote.Call) string {
	script := remote.Script(functions, calls...)
	if l.needsRoot {
		return remote.Script("", remote.Call{"as_root", script})
	}
	return script
}

// fetch streams a file, which can be far larger than memory.
func (l listing) fetch(ctx context.Context, conn remote.Conn, f file, to io.Writer) error {
	// It sets the content apart from whatever a login prints.
	const marker = "sundown-content"
	shell, err := conn.Interact()
	if err != nil {
		return err
	}
	defer shell.Close()
	defer context.AfterFunc(ctx, func() { _ = shell.Close() })()
	_, err = io.WriteString(shell, l.script(remote.Call{"send", marker, f.path}))
	output := bufio.NewReader(shell)
	for field := ""; err == nil && !strings.HasSuffix(field, marker+"\x00"); {
		field, err = output.ReadString(0)
	}
	if err == nil {
		_, err = io.CopyN(to, output, f.size)
	}
	// Unless the connection has ended, the file has shrunk or gone.
	if errors.Is(err, io.EOF) {
		return cmp.Or(ctx.Err(), conn.Check(ctx), errDiffers)
	}
	return err
}
