package host

import (
	"context"
	_ "embed" // for the script
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// This file finds RKE's prefix_path once the containers that showed it are gone.

//go:embed prefix.sh
var prefixFunctions string

// firstScan is scan for a host of which nothing is pinned yet.
func firstScan(ctx context.Context, conn remote.Conn, options scanOptions) (*decision, error) {
	v, err := scan(ctx, conn, options)
	if err != nil || options.pin.Scope != spec.ScopeHost || !v.root() {
		return v, err
	}
	if options.pin.Layout.Settings, err = v.lostPrefixes(ctx, conn); err != nil || len(options.pin.Layout.Settings) == 0 {
		return v, err
	}
	return scan(ctx, conn, options)
}

// prefixTrace returns what RKE left outside its prefix, if no known prefix has the files that go with it.
func (f *scanResult) prefixTrace() string {
	lacks := func(p string) bool {
		return len(f.find(f.settings.Expand(distro.RKE1, distro.PrefixVariable+p)...)) == 0
	}
	const logs, flexVolumes = "/var/lib/rancher/rke/log", "/var/lib/kubelet/volumeplugins"
	switch {
	case len(rkePrefixes(f.containers)) > 0:
	case len(f.find(logs)) > 0 && lacks("/etc/kubernetes/ssl"):
		return logs
	// Rancher's workers have no log links, and keep their certificates outside the prefix.
	case len(f.find(flexVolumes)) > 0 && lacks("/var/lib/kubelet/pods") && !f.hasUnits():
		return flexVolumes
	}
	return ""
}

// lostPrefixes searches the host's disks if it shows that RKE's files may be somewhere else.
func (f *scanResult) lostPrefixes(ctx context.Context, conn remote.Conn) (distro.Settings, error) {
	trace := f.prefixTrace()
	if trace == "" {
		return nil, nil
	}
	// The search ends before the query is given up, so that its failure can be explained.
	seconds := strconv.Itoa(max(1, int(remote.WorkTimeout(conn).Seconds()*2/3)))
	search := remote.Script(prefixFunctions, append(remote.Call{"find_prefixes", seconds}, localDisks(f.Records["mounts"][""])...))
	answer, err := remote.Query(ctx, conn, remote.Script("", remote.Call{"as_root", search}))
	if err != nil {
		return nil, err
	}
	return f.adoptPrefixes(answer, trace)
}

// adoptPrefixes takes a folder for RKE's if a pod still has something mounted from it. Any other could be a backup.
func (f *scanResult) adoptPrefixes(answer remote.Records, trace string) (found distro.Settings, err error) {
	if !answer.Has("prefixes", "searched") {
		return nil, spec.Problem{
			Code:    spec.CodeUnsafeFolder,
			Message: fmt.Sprintf("%s shows that RKE ran here under another prefix_path, and the search for it did not finish", trace),
			Fix:     "raise ssh.timeout, or use scope containers and remove the files yourself",
		}
	}
	mounts := parseMounts(f.Records["mounts"][""])
	for _, prefix := range answer.Names("prefix") {
		pods := prefix + "/var/lib/kubelet/pods"
		inUse := slices.ContainsFunc(mounts, func(m mountEntry) bool { return strings.HasPrefix(m.point, pods+"/") }) ||
			slices.ContainsFunc(f.containers, func(c docker.Container) bool {
				return c.IsPod() && slices.ContainsFunc(c.Mounts, func(m docker.Mount) bool { return within(m.Source, pods) })
			})
		switch {
		case slices.Contains(f.settings.Values(distro.RKE1, distro.PrefixVariable), prefix):
		case inUse:
			found = found.With(prefixSetting(prefix))
		default:
			return nil, spec.Problem{
				Code:    spec.CodeUnsafeFolder,
				Message: fmt.Sprintf("%.200q looks like RKE's prefix_path, but no container or mount is left to tell it from a backup", prefix),
				Fix: "if it is RKE's, delete etc/kubernetes, var/lib/etcd and var/lib/kubelet in it; " +
					"if it is a backup, rename its etc/kubernetes; or use scope containers",
			}
		}
	}
	return found, nil
}

// localDisks returns the root, and the other mount points of a mount table that are the host's own disks.
func localDisks(mountinfo string) []string {
	points := []string{"/"}
	for line := range strings.Lines(mountinfo) {
		mount, source, _ := strings.Cut(line, " - ")
		kind, _, _ := strings.Cut(source, " ")
		fields := strings.Split(mount, " ")
		// A pod's volume is not searched.
		if len(fields) > 4 && slices.Contains([]string{"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs"}, kind) && !strings.Contains(fields[4], "/kubelet/") {
			points = append(points, unescapeMount(fields[4]))
		}
	}
	return sorted(points)
}
