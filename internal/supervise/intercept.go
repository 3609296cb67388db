package supervise

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
)

// InterceptFlag marks the one call that an Interceptor holds. The real program would refuse it, and so do nothing.
const InterceptFlag = "-sundown-intercept"

// interceptDir is the name of the folder from which this program is started as an interceptor.
const interceptDir = "sundown-intercept"

// The entries in that folder, beside the link to this program.
const (
	realLink   = ".real"
	callPipe   = ".call"
	statusPipe = ".status"
)

// Interceptor stands in for a program that a wrapper runs, as Terragrunt runs Terraform. It passes each call on to the
// real program, except the one with InterceptFlag. That call it reports and holds, so that whatever the wrapper
// has set up for it stays in place. The call may hold secrets, so it travels through a pipe.
type Interceptor struct {
	// Path is the program to give to the wrapper.
	Path         string
	call, status *os.File
}

// Call is how the wrapper started the program.
type Call struct {
	Dir       string
	Args, Env []string
}

// Passing is a call that an Interceptor is about to pass on.
type Passing struct {
	// Private and Program are what NewInterceptor was given.
	Private, Program string
	Dir              string
	Args             []string
}

// Screen sees each such call, in the interceptor's own process, so it must be set before Main. It may change the
// environment, or answer the call itself.
var Screen = func(Passing) (answered bool, err error) { return false, nil }

// NewInterceptor makes one in a folder that only this user can read. With no program, the calls that it would pass on fail.
func NewInterceptor(private, program string) (_ *Interceptor, err error) {
	if !mainCalled {
		return nil, errors.New("this program must call supervise.Main first, in main or TestMain")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(private, interceptDir)
	i := &Interceptor{Path: filepath.Join(dir, filepath.Base(cmp.Or(program, "unknown")))}
	if err = errors.Join(os.MkdirAll(dir, 0o700), os.Symlink(self, i.Path)); err == nil && program != "" {
		err = os.Symlink(program, filepath.Join(dir, realLink))
	}
	if err != nil {
		return nil, err
	}
	if i.call, err = makePipe(filepath.Join(dir, callPipe)); err != nil {
		return nil, err
	}
	if i.status, err = makePipe(filepath.Join(dir, statusPipe)); err != nil {
		return nil, errors.Join(err, i.call.Close())
	}
	return i, nil
}

// makePipe opens both ends, so that it does not wait for the other side.
func makePipe(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

// Await returns the call, or nil if the wrapper has ended without making it.
func (i *Interceptor) Await(ended <-chan struct{}) (call *Call) {
	read := make(chan struct{})
	go func() {
		defer close(read)
		if json.NewDecoder(i.call).Decode(&call) != nil {
			call = nil
		}
	}()
	select {
	case <-read:
		return call
	case <-ended:
		// Closing a pipe does not end a read on macOS. A NUL is an error anywhere in JSON.
		_, _ = i.call.Write([]byte{0})
		<-read
		return nil
	}
}

// Finish has the held call end with the status. A wrapper that repeats the call then sees it fail.
func (i *Interceptor) Finish(status byte) error {
	err := errors.Join(os.Remove(i.call.Name()), os.Remove(i.status.Name()))
	_, writeErr := i.status.Write([]byte{status})
	return errors.Join(err, writeErr)
}

// Close removes the interceptor, once the wrapper has ended.
func (i *Interceptor) Close() error {
	return errors.Join(i.call.Close(), i.status.Close(), os.RemoveAll(filepath.Dir(i.Path)))
}

func startedAsInterceptor() bool { return filepath.Base(filepath.Dir(os.Args[0])) == interceptDir }

func intercept() (int, error) {
	dir := filepath.Dir(os.Args[0])
	workDir, err := syscall.Getwd() // unlike $PWD, it has no links
	if err != nil {
		return 0, err
	}
	if !slices.Contains(os.Args, InterceptFlag) {
		program, linkErr := os.Readlink(filepath.Join(dir, realLink))
		if answered, err := Screen(Passing{Private: filepath.Dir(dir), Program: program, Dir: workDir, Args: os.Args[1:]}); answered || err != nil || linkErr != nil {
			return 0, errors.Join(err, linkErr)
		}
		return 0, syscall.Exec(program, append([]string{program}, os.Args[1:]...), os.Environ())
	}
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP) // the caller decides when the call ends
	status, statusErr := os.Open(filepath.Join(dir, statusPipe))
	call, callErr := os.OpenFile(filepath.Join(dir, callPipe), os.O_WRONLY, 0)
	if err := errors.Join(statusErr, callErr); err != nil {
		return 0, err
	}
	args := slices.DeleteFunc(os.Args[1:], func(arg string) bool { return arg == InterceptFlag })
	if err := json.NewEncoder(call).Encode(Call{Dir: workDir, Args: args, Env: os.Environ()}); err != nil {
		return 0, err
	}
	var code [1]byte
	if _, err := status.Read(code[:]); err != nil {
		return 0, fmt.Errorf("the caller has ended: %w", err)
	}
	return int(code[0]), nil
}
