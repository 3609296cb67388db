package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// Secret returns the key or certificate that a reference names.
func Secret(ctx context.Context, ref facts.Inline) (string, error) {
	held, err := recent.of(ctx, ref.Origin)
	if err == nil && held[ref.Item] == "" {
		err = problem("put it back, or cancel the run and list the hosts under nodes with a keyFile",
			"%s no longer holds %s", ref.Origin.Path, ref.Item)
	}
	return held[ref.Item], err
}

// Kubeconfig returns the one that a source holds, or "" if it holds none: not yet, or no longer.
func Kubeconfig(ctx context.Context, origin facts.Origin) (string, error) {
	held, err := recent.of(ctx, origin)
	if fault.Is(err, spec.CodeNoNodes) {
		return "", nil
	}
	return held[kubeconfigItem], err
}

const kubeconfigItem = "kubeconfig"

// secrets are the texts that sit in one source, by item.
type secrets map[string]string

func (c *cluster) secrets() secrets {
	held := secrets{kubeconfigItem: c.kubeconfig}
	for _, h := range c.hosts {
		for _, l := range []*login{&h.login, h.bastion} {
			if l != nil && l.key+l.cert != "" {
				held[l.item("key")], held[l.item("cert")] = l.key, l.cert
			}
		}
	}
	return held
}

// recent spares a thousand logins a thousand pulls of the state. It lives in this process's memory alone.
var recent memory

const rememberFor = 2 * time.Minute

type memory struct {
	held    sync.Map // *secrets, by version
	reading singleflight.Group
}

// versionOf is equal for two readings that would find the same. A remote state changes unseen, hence rememberFor.
func versionOf(origin facts.Origin) string {
	key := facts.Inline{Origin: origin}.String()
	if info, err := os.Stat(origin.Path); err == nil && !info.IsDir() {
		return fmt.Sprint(key, info.ModTime(), info.Size())
	}
	return key
}

func (m *memory) keep(origin facts.Origin, c *cluster) secrets {
	key, held := versionOf(origin), c.secrets()
	m.held.Store(key, &held)
	time.AfterFunc(rememberFor, func() { m.held.CompareAndDelete(key, &held) })
	return held
}

func (m *memory) of(ctx context.Context, origin facts.Origin) (secrets, error) {
	key := versionOf(origin)
	for ctx.Err() == nil {
		if held, ok := m.held.Load(key); ok {
			return *held.(*secrets), nil
		}
		select {
		case <-ctx.Done():
		case result := <-m.reading.DoChan(key, func() (any, error) { return m.load(ctx, origin) }):
			// The reading may have been another caller's, who has given up.
			if !errors.Is(result.Err, context.Canceled) && !errors.Is(result.Err, context.DeadlineExceeded) {
				return result.Val.(secrets), result.Err
			}
		}
	}
	return nil, ctx.Err()
}

func (m *memory) load(ctx context.Context, origin facts.Origin) (secrets, error) {
	c, err := read(ctx, origin)
	if err != nil {
		return nil, err
	}
	return m.keep(origin, c), nil
}
