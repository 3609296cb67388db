package files

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func namedPipe(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	return path
}

func TestAFileMayReachItsLimitAndNotPassIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, make([]byte, MaxSmall), 0o600))
	data, err := Read(path, MaxSmall)
	require.NoError(t, err)
	assert.Len(t, data, int(MaxSmall))
	require.NoError(t, Check(MaxSmall, "", path, path+".absent"))

	require.NoError(t, os.Truncate(path, int64(MaxSmall)+1))
	require.ErrorContains(t, Check(MaxSmall, path), "larger than 1 MiB")
	for _, path := range []string{path, "/dev/zero"} {
		_, err = Read(path, MaxSmall)
		require.ErrorContains(t, err, path+": it is larger than 1 MiB")
		assert.True(t, IsRefusal(err))
	}
}

func TestAPipeThatNeverEndsIsRefused(t *testing.T) {
	path := namedPipe(t)
	require.ErrorIs(t, Check(MaxSmall, path), errNotRegular)
	_, err := read(path, MaxSmall, 50*time.Millisecond)
	require.ErrorIs(t, err, errStalled, "with no writer")

	writer, err := os.OpenFile(path, os.O_RDWR, 0)
	require.NoError(t, err)
	defer writer.Close()
	_, err = writer.WriteString("half")
	require.NoError(t, err)
	_, err = read(path, MaxSmall, 50*time.Millisecond)
	require.ErrorIs(t, err, errStalled, "with a writer that stops")
}

func TestANamedPipeIsReadOnceItsWriterComes(t *testing.T) {
	path := namedPipe(t)
	time.AfterFunc(50*time.Millisecond, func() { _ = os.WriteFile(path, []byte("text"), 0o600) })
	data, err := read(path, MaxSmall, time.Minute)
	require.NoError(t, err)
	assert.Equal(t, "text", string(data))
}

func TestAShellsPipeHasNoDeadline(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()
	time.AfterFunc(50*time.Millisecond, func() {
		_, _ = writer.WriteString("text")
		_ = writer.Close()
	})
	data, err := read(fmt.Sprint("/dev/fd/", reader.Fd()), MaxSmall, 0)
	require.NoError(t, err)
	assert.Equal(t, "text", string(data))
}
