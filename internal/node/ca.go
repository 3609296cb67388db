package node

import (
	"archive/tar"
	"cmp"
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

const (
	rkeCA          = "/etc/kubernetes/ssl/kube-ca.pem"
	serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount"
	// maxCATries bounds the search on a host whose files are gone.
	maxCATries = 6
	maxCASize  = 1 << 20
)

// containerFile is a path inside a container.
type containerFile struct{ container, path string }

// rkeCAFiles lists where RKE's containers show the cluster's CA, which on the
// host only root can read. It goes by each mount's own paths, since RKE puts a
// prefix such as /opt/rke before the host's.
func rkeCAFiles(all []container) []containerFile {
	own := lists.Filter(all, func(c container) bool { return (c.isRKE() || c.isAgent()) && !c.isPod() })
	// An agent mounts the folder without the prefix, where an older cluster's CA
	// may lie. And to copy a file Docker sets up all of a container's mounts, of
	// which the kubelet has dozens.
	slices.SortStableFunc(own, func(a, b container) int {
		if a.isAgent() != b.isAgent() {
			if a.isAgent() {
				return 1
			}
			return -1
		}
		return cmp.Compare(len(a.mounts), len(b.mounts))
	})
	var files []containerFile
	for _, c := range own {
		for _, m := range c.mounts {
			if rest, ok := caBelow(m); ok {
				files = append(files, containerFile{c.id, path.Join(m.target, rest)})
			}
		}
	}
	return files
}

// caBelow returns the CA's path below a mount, if the mount can hold it.
func caBelow(m mount) (string, bool) {
	for _, dir := range []string{"/etc/kubernetes", "/etc/kubernetes/ssl"} {
		if strings.HasSuffix(m.target, dir) || strings.HasSuffix(m.source, dir) {
			return strings.TrimPrefix(rkeCA, dir), true
		}
	}
	return rkeCA, m.source == "/opt/rke"
}

// podCAFiles lists the copies of the CA that pods were given, a running pod's first.
func podCAFiles(all []container) []containerFile {
	var running, stopped []containerFile
	for _, c := range all {
		if !c.isPod() || !c.mountsAt(serviceAccount) {
			continue
		}
		if file := (containerFile{c.id, serviceAccount + "/ca.crt"}); c.running {
			running = append(running, file)
		} else {
			stopped = append(stopped, file)
		}
	}
	return append(running, stopped...)
}

// readCA returns the certificates in the first of the files that has any.
func (d *docker) readCA(ctx context.Context, files []containerFile) (facts.CAs, error) {
	for _, file := range files[:min(len(files), maxCATries)] {
		bundle, err := d.readFile(ctx, file)
		if err != nil && (!isReply(err) || isDenial(err)) {
			return nil, d.explain(ctx, "read the cluster's CA from a container", err)
		}
		if cas := facts.ParseCAs(bundle); len(cas) > 0 {
			return cas, nil
		}
	}
	return nil, nil
}

func (d *docker) readFile(ctx context.Context, file containerFile) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience(d.conn))
	defer cancel()
	archive, stat, err := d.api.CopyFromContainer(ctx, file.container, file.path)
	if err == nil && stat.LinkTarget != "" {
		// A service account's files are links, which Docker reports fully resolved.
		_ = archive.Close()
		archive, _, err = d.api.CopyFromContainer(ctx, file.container, stat.LinkTarget)
	}
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	limited := io.LimitReader(archive, maxCASize)
	// Reading to the end lets the next request use the same channel.
	defer func() { _, _ = io.Copy(io.Discard, limited) }()
	entries := tar.NewReader(limited)
	if _, err := entries.Next(); err != nil {
		return nil, err
	}
	return io.ReadAll(entries)
}
