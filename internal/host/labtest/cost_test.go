package labtest

// These tests pin what a purge asks of a host. On a real node and a real network, that is where its time goes.

import (
	"context"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/test/lab"
)

func TestADockerHostCostsOneSessionAndFewRequests(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	h.ConfigureSSHD("LogLevel VERBOSE")
	h.Bystander()
	h.LeftoverPod("web")

	var mu sync.Mutex
	requests, allAsked := map[string]int{}, make(chan struct{})
	access := w.proxied(h, func(_ http.ResponseWriter, r *http.Request) bool {
		kind := path.Base(r.URL.Path)
		if r.Method == http.MethodDelete {
			kind = r.Method
		}
		if kind == "_ping" {
			return false
		}
		mu.Lock()
		if requests[kind]++; len(requests) == 3 && requests[kind] == 1 {
			close(allAsked)
		}
		mu.Unlock()
		select {
		case <-allAsked:
		case <-time.After(30 * time.Second):
			assert.Fail(t, "preflight's three questions have to share a round trip", kind)
		}
		return false
	})
	w.clean(access)
	assert.Equal(t, []string{"etcd"}, h.Containers())
	assert.Equal(t, map[string]int{"json": 5, "volumes": 2, "df": 2, "stop": 1, http.MethodDelete: 3}, requests)
	assert.Equal(t, "1", h.Run("grep -c 'Starting session' /var/log/sshd.log"))
}

// A meteredPool counts the costly parts of the scans that are made through it.
type meteredPool struct {
	remote.Pool
	counts map[string]int
}

func (p meteredPool) Reuse(ctx context.Context, access facts.Access, hostKey string, work remote.Work) error {
	return p.Pool.Reuse(ctx, access, hostKey, func(ctx context.Context, conn remote.Conn) error { return work(ctx, meteredConn{conn, p.counts}) })
}

type meteredConn struct {
	remote.Conn
	counts map[string]int
}

func (c meteredConn) Output(ctx context.Context, script string, heard func([]byte)) (string, error) {
	for part, call := range map[string]string{"scans": "\nrun_inventory ", "units": "\nif_root units false ", "network": "\nif_root network\n", "packages": "\npackages "} {
		c.counts[part] += strings.Count(script, call)
	}
	return c.Conn.Output(ctx, script, heard)
}

func (c meteredConn) Interact() (io.ReadWriteCloser, error) {
	c.counts["runtime"]++
	return c.Conn.Interact()
}

func TestAPurgeLooksAgainOnlyAtWhatARemovalTouched(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.SwapDockerForContainerd()
	s.h.Install(lab.Kubeadm, lab.InstallOptions{})
	lastPID := func() int {
		pid, err := strconv.Atoi(s.h.Run("cat /proc/sys/kernel/ns_last_pid"))
		require.NoError(t, err)
		return pid
	}
	pinned, before := s.plan(), lastPID()
	pool := meteredPool{s.pool.Remote(), map[string]int{}}
	_, err := host.Purge(t.Context(), pool, s.access, pinned, sample, host.Progress{})
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"scans": 9, "units": 4, "network": 5, "packages": 2, "runtime": 5}, pool.counts)
	// The count has the threads of containerd and its shims too, and the stand-in for systemctl.
	assert.Less(t, lastPID()-before, 420, "processes")

	clear(pool.counts)
	_, err = host.Verify(t.Context(), pool, s.access, pinned, sample)
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"scans": 1, "units": 1, "network": 1, "packages": 1, "runtime": 1}, pool.counts, "verify carries nothing over")
}

func TestAUnitThatComesBackIsStoppedBeforeAnyFileGoes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.SwapDockerForContainerd()
	s.h.Install(lab.RKE2, lab.InstallOptions{})
	// Rancher's agent is known by its unit alone, so no list of processes would show it.
	s.h.Run(`printf '#!/bin/sh\nmkdir /run/lab/once && systemctl start rancher-system-agent.service\nexec /usr/bin/umount "$@"\n' >/usr/local/bin/umount
printf '#!/bin/sh\ncase $* in *" ./"*) echo delete >>/run/systemctl.log;; esac\nexec /usr/bin/rm "$@"\n' >/usr/local/bin/rm
chmod 755 /usr/local/bin/{umount,rm}; mkdir -p /run/lab`)
	s.finish(s.plan())
	log := s.h.Run("cat /run/systemctl.log")
	beforeFiles, _, deleted := strings.Cut(log, "delete")
	assert.True(t, deleted)
	assert.GreaterOrEqual(t, strings.Count(beforeFiles, "stop rancher-system-agent.service"), 2, log)
}
