package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"syscall"
	"time"
)

// Limit is the most bytes that a file may have. It is a whole number of MiB.
type Limit int64

// The limits, by kind of file. docs/spec.md lists them.
const (
	MaxSpec Limit = 1 << 20
	// MaxSmall is for a token, a key, a certificate, a CA bundle or a few settings.
	MaxSmall      Limit = 1 << 20
	MaxSource     Limit = 4 << 20
	MaxKubeconfig Limit = 16 << 20
	MaxSSH        Limit = 32 << 20
	MaxTerraform  Limit = 32 << 20
	MaxState      Limit = 256 << 20
)

func (l Limit) String() string { return fmt.Sprintf("%d MiB", l>>20) }

// TooLargeError is the cause of the error for a file over its limit.
type TooLargeError struct{ Limit Limit }

func (e TooLargeError) Error() string {
	return fmt.Sprintf("it is larger than %s, which is its limit", e.Limit)
}

var (
	errStalled    = errors.New("it is a pipe or a device, and did not come to an end in time")
	errNotRegular = errors.New("it is not a regular file")
)

// IsRefusal reports whether a file was refused for its size or its kind, as opposed to being absent or closed to this user.
func IsRefusal(err error) bool {
	_, tooLarge := errors.AsType[TooLargeError](err)
	return tooLarge || errors.Is(err, errStalled) || errors.Is(err, errNotRegular)
}

// inherited matches the paths of standard input and of a shell's <(...). The user started their writer, which may be asking for a password.
var inherited = regexp.MustCompile(`^/dev/stdin$|^/(dev|proc/self)/fd/\d+$`)

// pipeWait is how long any other pipe or device may take. Nothing may ever write to it, and nobody watches a sweep.
const pipeWait = 10 * time.Second

// Read reads a whole file. Its error is an *fs.PathError.
func Read(path string, limit Limit) ([]byte, error) { return read(path, limit, pipeWait) }

func read(path string, limit Limit, wait time.Duration) ([]byte, error) {
	flags, patient := os.O_RDONLY, inherited.MatchString(path)
	if !patient {
		flags |= syscall.O_NONBLOCK // or opening a pipe waits for its writer
	}
	file, err := os.OpenFile(path, flags, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > int64(limit) {
		return nil, refusal(path, TooLargeError{limit})
	}
	var from io.Reader = file
	if !patient && !info.Mode().IsRegular() {
		deadline := time.Now().Add(wait)
		_ = file.SetReadDeadline(deadline) // a file that takes none answers EAGAIN instead of waiting
		from = &stream{file: file, deadline: deadline, awaitsWriter: info.Mode()&fs.ModeNamedPipe != 0}
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(from, int64(limit)+1)); err != nil {
		return nil, err
	}
	if data.Len() > int(limit) {
		return nil, refusal(path, TooLargeError{limit})
	}
	return data.Bytes(), nil
}

// stream reads a pipe or a device that was opened without blocking.
type stream struct {
	file     *os.File
	deadline time.Time
	// awaitsWriter is set until a pipe's first byte: with no writer yet, it reads as ended.
	awaitsWriter bool
}

func (s *stream) Read(into []byte) (int, error) {
	for ; time.Now().Before(s.deadline); time.Sleep(10 * time.Millisecond) {
		n, err := s.file.Read(into)
		waiting := errors.Is(err, syscall.EAGAIN) || errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, io.EOF) && s.awaitsWriter
		if !waiting {
			s.awaitsWriter = false
			return n, err
		}
	}
	return 0, refusal(s.file.Name(), errStalled)
}

// Check refuses files that a library is about to read with no limit, and maybe more than once, which a pipe does not allow.
// It leaves a path that is empty or absent for that library to report.
func Check(limit Limit, paths ...string) error {
	for _, path := range paths {
		switch info, _ := os.Stat(path); {
		case info == nil || path == os.DevNull:
		case !info.Mode().IsRegular():
			return refusal(path, errNotRegular)
		case info.Size() > int64(limit):
			return refusal(path, TooLargeError{limit})
		}
	}
	return nil
}

func refusal(path string, cause error) error {
	return &fs.PathError{Op: "read", Path: path, Err: cause}
}
