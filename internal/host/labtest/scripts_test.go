package labtest

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

func TestTheShellThatWaitsBetweenScriptsIsNeverInTheWay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	h.ConfigureSSHD("MaxSessions 1")
	access := w.access(h)
	pinned := pin(w.inspect(access))
	query := func(functions string) (answer remote.Records) {
		require.NoError(t, w.pool.Remote().Reuse(t.Context(), access, pinned.ID.HostKey, func(ctx context.Context, conn remote.Conn) (err error) {
			answer, err = remote.Query(ctx, conn, remote.Script(functions, remote.Call{"ask"}))
			return err
		}))
		return answer
	}
	const describe = `ask() { say shell '' $$; say left '' "$left"; left=something; }`
	first := query(describe)
	assert.Equal(t, first, query(describe), "it is the same shell, and no script leaves anything in it")

	h.Run("kill -9 " + first["shell"][""])
	assert.NotEqual(t, first["shell"], query(describe)["shell"])

	status, err := host.RunScript(t.Context(), w.pool.Remote(), access, pinned, "exit 7\n", io.Discard)
	require.NoError(t, err)
	assert.Equal(t, 7, status)
	assert.Contains(t, query(describe), "shell")
	assert.Equal(t, 1, h.Logins())
}

func TestAForcedCommandThatReadsAllItsInputIsNoShell(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	h.ConfigureSSHD("ForceCommand cat >/dev/null")
	w.refused(w.access(h), spec.CodeShellRequired)
}

func TestAQueryMayTakeAsLongAsRecordsKeepComing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	access := w.access(w.Host())
	require.NoError(t, w.pool.Remote().Fresh(t.Context(), access, func(ctx context.Context, conn remote.Conn) error {
		conn = impatient{conn}
		const repeat = `repeat() { for i in 1 2 3 4 5 6 7 8 9 10; do "$@" $i; sleep .4; done; }`
		answer, err := remote.Query(ctx, conn, remote.Script(repeat, remote.Call{"repeat", "say", "step"}))
		require.NoError(t, err)
		assert.Len(t, answer["step"], 10)

		_, err = remote.Query(ctx, conn, remote.Script(repeat, remote.Call{"repeat", "echo", "still waiting"}))
		assert.Contains(t, w.problem(err, spec.CodeSSHTimeout).Message, "no progress for 3s")
		return nil
	}))
}

// impatient has a short timeout for its scripts, but not for its login.
type impatient struct{ remote.Conn }

func (c impatient) Info() remote.Info {
	info := c.Conn.Info()
	info.Timeout = time.Second
	return info
}

func TestEachShellReadsAConfigurationByteForByte(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.SwapDockerForContainerd()
	// dash uses the bytes 0x81 to 0x88 to mark its own quoting.
	const folder = "/data/āĈ k3s"
	s.h.Install(lab.K3s, lab.InstallOptions{DataDir: folder})
	for _, shell := range []string{"dash", "bash"} {
		s.h.Run("ln -sf " + shell + " /usr/bin/sh")
		for _, comments := range []int{1, 2000} {
			s.h.WriteFile("/etc/rancher/k3s/config.yaml", []byte(strings.Repeat("# a \x00comment \\\n", comments)+"data-dir: "+folder), 0o600)
			scanned, err := s.inspect()
			require.NoError(t, err)
			assert.Contains(t, names(scanned.Keep), folder+"/storage", "%s, after %d comments", shell, comments)
		}
	}
	s.finish(s.plan())
	s.h.Run("test ! -e '" + folder + "/agent' -a -d '" + folder + "/storage'")
}
