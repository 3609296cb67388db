package operator

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Patience bounds every wait. It is far more than anything needs, and measures nothing.
const Patience = 3 * time.Minute

// Shell is an operator's folder and environment, with nothing of the machine's own.
type Shell struct {
	T    testing.TB
	Home string
	Vars []string

	mu sync.Mutex
	// Patience is how long its processes may take to end.
	Patience time.Duration
	// started are all the processes so far, whose output must hold no secret.
	started []*Process
}

// NewShell works in dir, which is also its home. Later variables win.
func NewShell(t testing.TB, dir string, env ...string) *Shell {
	return &Shell{T: t, Home: dir, Patience: Patience, Vars: append([]string{
		"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir(), "SUNDOWN_HOME=" + filepath.Join(dir, "home"),
	}, env...)}
}

// Run runs sundown to its end.
func (s *Shell) Run(args ...string) Result {
	s.T.Helper()
	return s.Start(args...).Wait()
}

// Start starts sundown.
func (s *Shell) Start(args ...string) *Process {
	s.T.Helper()
	return s.Spawn(exec.Command(Program("sundown"), args...))
}

// Spawn starts any program, and kills it when the test ends.
func (s *Shell) Spawn(cmd *exec.Cmd) *Process {
	s.T.Helper()
	p := &Process{T: s.T, Cmd: cmd, patience: s.Patience, exited: make(chan struct{})}
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.Home, append(s.Vars[:len(s.Vars):len(s.Vars)], cmd.Env...), time.Second
	if cmd.Stdout == nil {
		cmd.Stdout, cmd.Stderr = &p.Stdout, &p.Stderr
	}
	require.NoError(s.T, cmd.Start())
	go func() {
		_ = cmd.Wait() // the exit code is in cmd.ProcessState
		close(p.exited)
	}()
	s.T.Cleanup(func() {
		p.Kill()
		if s.T.Failed() {
			s.T.Logf("$ %s\n%s%s", strings.Join(cmd.Args, " "), &p.Stderr, &p.Stdout)
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started = append(s.started, p)
	return p
}

// Write writes a file in the shell's folder.
func (s *Shell) Write(name, text string) {
	s.T.Helper()
	require.NoError(s.T, os.WriteFile(filepath.Join(s.Home, name), []byte(text), 0o600))
}

// AssertNoSecrets searches all that was printed, and every file that Sundown stored.
func (s *Shell) AssertNoSecrets(secrets []string) {
	s.T.Helper()
	search := func(where string, data []byte) {
		for _, secret := range secrets {
			assert.False(s.T, bytes.Contains(data, []byte(secret)), "%s holds the secret %.8s…", where, secret)
		}
	}
	for _, p := range s.started {
		search("the output of "+p.Cmd.String(), []byte(p.Stdout.String()+p.Stderr.String()))
	}
	err := filepath.WalkDir(filepath.Join(s.Home, "home"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			search(path, data)
		}
		if os.IsNotExist(err) { // a server that still runs deletes files, and a team's command stores none
			return nil
		}
		return err
	})
	require.NoError(s.T, err)
}
