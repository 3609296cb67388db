package host

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

const (
	serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount"
	// maxCATries bounds the search on a host whose files are gone.
	maxCATries = 6
)

// containerFile is a path inside a container.
type containerFile struct{ container, path string }

// rkeCAFiles lists where RKE's containers mount the cluster's CA, which only root can read on the host. It uses each
// mount's own paths, since RKE may put a prefix such as /opt/rke before the host's.
func rkeCAFiles(all []docker.Container) []containerFile {
	own := lists.Filter(all, func(c docker.Container) bool { return (c.IsRKE() || c.IsAgent()) && !c.IsPod() })
	// To copy a file, Docker sets up all of a container's mounts, and the kubelet has dozens.
	slices.SortStableFunc(own, func(a, b docker.Container) int { return cmp.Compare(len(a.Mounts), len(b.Mounts)) })
	// An agent comes last: it mounts the folder without the prefix, where an older cluster's CA may be.
	own = append(lists.Filter(own, func(c docker.Container) bool { return !c.IsAgent() }), lists.Filter(own, docker.Container.IsAgent)...)
	var files []containerFile
	for _, c := range own {
		for _, m := range c.Mounts {
			if rest, ok := caBelow(m); ok {
				files = append(files, containerFile{c.ID, path.Join(m.Target, rest)})
			}
		}
	}
	return files
}

// caBelow returns the CA's path below a mount, if the mount can hold it.
func caBelow(m docker.Mount) (string, bool) {
	for _, dir := range []string{"/etc/kubernetes", "/etc/kubernetes/ssl"} {
		if strings.HasSuffix(m.Target, dir) || strings.HasSuffix(m.Source, dir) {
			return distro.RKECAFile[len(dir):], true
		}
	}
	return distro.RKECAFile, m.Source == "/opt/rke"
}

// podCAFiles lists the copies of the CA that pods were given, a running pod's first.
func podCAFiles(all []docker.Container) []containerFile {
	var running, stopped []containerFile
	for _, c := range all {
		if !c.IsPod() || !c.MountsAt(serviceAccount) {
			continue
		}
		if file := (containerFile{c.ID, serviceAccount + "/ca.crt"}); c.Running {
			running = append(running, file)
		} else {
			stopped = append(stopped, file)
		}
	}
	return append(running, stopped...)
}

// readCA returns the certificates in the first of the files that has any.
func readCA(ctx context.Context, d *docker.Client, files []containerFile) (facts.CAs, error) {
	for _, file := range files[:min(len(files), maxCATries)] {
		bundle, err := d.ReadCAFile(ctx, file.container, file.path)
		if err != nil {
			return nil, err
		}
		if cas := facts.ParseCAs(bundle); len(cas) > 0 {
			return cas, nil
		}
	}
	return nil, nil
}

// decideCAs finds the host's cluster. The CA of a distribution that is running takes precedence over an old file. If
// nothing runs, all the files count.
func (v *decision) decideCAs() {
	current, all := v.dockerCAs, sorted(slices.Concat(v.dockerCAs, v.fileCAs))
	for _, d := range v.present {
		var bundle []string
		for _, file := range v.settings.Expand(d, d.CAFiles...) {
			bundle = append(bundle, distro.CertificatesIn(v.Records["text"][file]))
		}
		cas := facts.ParseCAs([]byte(strings.Join(bundle, "\n")))
		all = sorted(slices.Concat(all, cas))
		if !v.active(d) || len(cas) == 0 {
			continue
		}
		if current.Contradict(cas) {
			v.refuse(spec.Problem{
				Code:    spec.CodeMixedClusters,
				Message: fmt.Sprintf("the host runs parts of two clusters: %s has the CA %.12s, and the rest %.12s", d.Name, cas[0], current[0]),
				Fix:     "stop and remove by hand the one that is to go, or leave the host as it is with --skip purge:NODE",
			})
		}
		current = sorted(slices.Concat(current, cas))
	}
	v.currentCAs, v.allCAs, v.joined = current, all, len(current) > 0
	if !v.joined {
		v.currentCAs = all
	}
}
