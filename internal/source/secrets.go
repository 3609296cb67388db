package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// secrets are the keys, certificates, arguments for ssh and kubeconfig that are written in one source, by item.
type secrets map[string]string

const kubeconfigItem = "kubeconfig"

// item names a login's "key" or "cert". Stored runs hold these names.
func (l sshLogin) item(what string) string {
	return fmt.Sprintf("%s/%s@%s", what, l.User, net.JoinHostPort(l.Address, strconv.Itoa(cmp.Or(l.Port, 22))))
}

// proxyItem names a node's arguments for ssh.
func (n node) proxyItem() string { return n.item(strings.TrimSuffix(facts.ProxyItem, "/")) }

// referToSecrets sets the paths to references, where the source holds the key or the certificate itself.
func (l sshLogin) referToSecrets(origin facts.Origin, keyFile, certFile *string) {
	if l.key != "" {
		*keyFile = facts.Inline{Origin: origin, Item: l.item("key")}.String()
	}
	if l.cert != "" {
		*certFile = facts.Inline{Origin: origin, Item: l.item("cert")}.String()
	}
}

// Secret returns the key, certificate or facts.SSHArgs that a reference names.
func (r *Reader) Secret(ctx context.Context, ref facts.Inline) (string, error) {
	found, err := r.secrets(ctx, ref.Origin)
	if err == nil && found[ref.Item] == "" {
		err = problem("put it back, or cancel the run and list the hosts under nodes with a keyFile",
			"%s no longer holds %s", ref.Origin.Path, ref.Item)
	}
	return found[ref.Item], err
}

// Kubeconfig returns the kubeconfig that a source holds, or "" if it holds none: not yet, or no longer.
func (r *Reader) Kubeconfig(ctx context.Context, origin facts.Origin) (string, error) {
	found, err := r.secrets(ctx, origin)
	if fault.Is(err, spec.CodeNoNodes) {
		return "", nil
	}
	return found[kubeconfigItem], err
}

func (r *Reader) secrets(ctx context.Context, origin facts.Origin) (secrets, error) {
	key := cacheKey(origin)
	read := func() (any, error) {
		c, err := r.Read(ctx, origin)
		if err != nil {
			return secrets(nil), err
		}
		return r.cacheSecrets(c), nil
	}
	for ctx.Err() == nil {
		if cached, ok := r.cache.Load(key); ok {
			return *cached.(*secrets), nil
		}
		select {
		case <-ctx.Done():
		case result := <-r.reading.DoChan(key, read):
			// Try again if the read was another caller's, who has given up.
			if !errors.Is(result.Err, context.Canceled) && !errors.Is(result.Err, context.DeadlineExceeded) {
				return result.Val.(secrets), result.Err
			}
		}
	}
	return nil, ctx.Err()
}

// cacheFor is short because a remote state can change without a change of its cacheKey.
const cacheFor = 2 * time.Minute

// cacheKey changes when the source's file does.
func cacheKey(origin facts.Origin) string {
	key := facts.Inline{Origin: origin}.String()
	if info, err := os.Stat(origin.Path); err == nil && !info.IsDir() {
		return fmt.Sprint(key, info.ModTime(), info.Size())
	}
	return key
}

func (r *Reader) cacheSecrets(c *Cluster) secrets {
	key, found := cacheKey(c.Origin), secrets{kubeconfigItem: c.Kubeconfig}
	for _, n := range c.nodes {
		if n.sshArgs != nil {
			n.sshArgs.Dir = c.dir
			text, _ := json.Marshal(n.sshArgs) // it has only texts and numbers
			found[n.proxyItem()] = string(text)
		}
		for _, l := range []*sshLogin{&n.sshLogin, n.bastion} {
			if l != nil && l.key+l.cert != "" {
				found[l.item("key")], found[l.item("cert")] = l.key, l.cert
			}
		}
	}
	r.cache.Store(key, &found)
	time.AfterFunc(cacheFor, func() { r.cache.CompareAndDelete(key, &found) })
	return found
}
