package host

// This file decides when a host's Docker has to be usable, and looks into the ones that the scan has no connection to.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// demandsDocker reports whether Docker has to be usable, whatever it holds. obstacle is why it is not.
func (f *scanResult) demandsDocker(options scanOptions, obstacle error) bool {
	if options.expectsDocker() || f.configuredForDocker || len(containersToRemove(f.containers)) > 0 {
		return true
	}
	// RKE's files may be all that an earlier cluster left, on a host that has since lost its Docker or joined another.
	return f.shows(distro.RKE1) && !f.hasUnits() && !fault.Is(obstacle, spec.CodeDockerAbsent)
}

// hasUnits reports whether a distribution that runs outside Docker is installed.
func (f *scanResult) hasUnits() bool {
	return slices.ContainsFunc(distro.All, func(d *distro.Distribution) bool { return len(d.Units) > 0 && f.shows(d) })
}

// excuseDocker returns nil if the host can do without the Docker that the obstacle keeps the scan from.
func (f *scanResult) excuseDocker(ctx context.Context, conn remote.Conn, options scanOptions, obstacle error) error {
	if f.Records == nil || ctx.Err() != nil || f.demandsDocker(options, obstacle) {
		return obstacle
	}
	problems := fault.Problems(obstacle)
	f.docker, f.containers, f.volumes, f.dockerUnusable = nil, nil, nil, problems[0].Code
	if f.dockerUnusable == spec.CodeDockerAbsent {
		return f.checkOtherDockers(ctx, conn, options)
	}
	if f.rootWanted() != "" && !f.root() {
		return nil // the scan fails for that, and Docker may well be of no concern once it has root
	}
	searched, err := f.searchDockers(ctx, conn, "")
	if err != nil || !searched {
		return cmp.Or(err, obstacle)
	}
	if finding := f.readStores(); finding != "" {
		problems[0].Message += "; it is needed, since " + finding
		return problems[0]
	}
	return nil
}

// checkOtherDockers fails unless the cluster has nothing in any Docker but the one that the scan is connected to, if any.
func (f *scanResult) checkOtherDockers(ctx context.Context, conn remote.Conn, options scanOptions) (err error) {
	if options.stays || f.otherDocker("") == "" {
		return nil
	}
	var own string
	if f.docker != nil {
		if own, err = f.docker.DataRoot(ctx); err != nil || f.otherDocker(own) == "" {
			return err
		}
	}
	evidence := f.otherDocker(own)
	searched, err := f.searchDockers(ctx, conn, own)
	switch {
	case err != nil:
		return err
	case !searched && f.docker == nil:
		return spec.Problem{
			Code:    spec.CodeDockerAbsent,
			Message: fmt.Sprintf("the host has a Docker (%s), but there is no socket at %s", evidence, options.dockerSocket()),
			Fix: "if the cluster runs on it, set the node's dockerSocket, for rootless Docker to /run/user/UID/docker.sock; " +
				"otherwise log in as a user with passwordless sudo, so that Sundown can check that",
		}
	case !searched:
		return rootRequired(conn.Info().User, "looking into a second Docker ("+evidence+")")
	}
	if finding := f.readStores(); finding != "" {
		return spec.Problem{
			Code:    spec.CodeDockerElsewhere,
			Message: fmt.Sprintf("the host has a Docker that is not at %s, and %s", options.dockerSocket(), finding),
			Fix: "start that Docker, and set the node's dockerSocket to its socket; " +
				"if the cluster has containers in both, remove those of one with `docker rm --force`",
		}
	}
	return nil
}

// otherDocker names a sign of a Docker besides the connected one, or returns "". own is that one's data root, if known.
func (f *scanResult) otherDocker(own string) string {
	connected := 0
	if f.docker != nil {
		connected = 1
	}
	if daemons := f.daemons(); len(daemons) > connected {
		return "dockerd runs as process " + strings.Join(daemons, " and ")
	}
	if units := f.Names("dockerunit"); len(units) > 0 {
		return units[0]
	}
	// With no sign of another, the usual socket is the usual Docker's. Its root is then in use, or was left when it moved.
	if slices.Equal(f.Names("dataroot"), []string{distro.DockerRoot}) && f.Has("docker", "usual-socket") {
		return ""
	}
	return lists.Find(f.usualRoots(), func(root string) bool { return !within(own, f.Records["dataroot"][root]) })
}

// usualRoots returns the default data roots that exist, but for one that an uninstalled Docker left.
func (f *scanResult) usualRoots() []string {
	roots := sorted(slices.Concat(f.Names("dataroot"), f.stores.Names("dataroot")))
	return lists.Filter(roots, func(root string) bool { return root != distro.DockerRoot || f.Has("docker", "dockerd") })
}

// daemons returns the process id of each dockerd, without the children that it is just starting.
func (s inventory) daemons() []string {
	return lists.Filter(s.Names("dockerd"), func(pid string) bool { return !s.Has("dockerd", s.Records["dockerd"][pid]) })
}

// A dockerSearch is what root is asked about the Dockers that the scan has no connection to. One answer can lead to more
// questions, so a connection remembers the last search, and its later scans ask it along with the inventory.
type dockerSearch struct {
	configs, roots []string
	// own is the connected Docker's data root, which is not read.
	own string
}

type searchKey struct{}

func (s *dockerSearch) calls() []remote.Call {
	if s == nil {
		return nil
	}
	calls := []remote.Call{{"describe_daemons"}, append(remote.Call{"read_docker_configs"}, distro.DockerConfigs...)}
	for _, file := range s.configs {
		calls = append(calls, remote.Call{"read_docker_config", file})
	}
	for _, root := range s.roots {
		calls = append(calls, remote.Call{"read_store", root, s.own})
	}
	return calls
}

// searchDockers leaves root's answer in f.stores, and reports whether root could be had.
func (f *scanResult) searchDockers(ctx context.Context, conn remote.Conn, own string) (bool, error) {
	// Each round can find a file that names another, or a root.
	const maxRounds = 5
	f.stores = f.inventory
	for range maxRounds {
		next := f.nextSearch(own)
		if f.stores.Has("docker", "searched") && f.search.own == own && slices.Equal(next.configs, f.search.configs) && slices.Equal(next.roots, f.search.roots) {
			conn.Cache().Store(searchKey{}, f.search)
			return true, nil
		}
		script := remote.Script(systemFunctions, append(next.calls(), append(remote.Call{"find_data_roots"}, distro.DockerRoots...))...)
		answer, err := remote.Query(ctx, conn, remote.Script("", remote.Call{"as_root", script}))
		if err != nil || !answer.Has("docker", "searched") {
			return false, err
		}
		f.search, f.stores = next, inventory{answer}
	}
	return false, spec.Problem{Code: spec.CodeDockerStopped, Message: "the host's Docker daemons kept changing while they were looked at", Fix: "run the same command again"}
}

// nextSearch returns the search that the answers so far call for.
func (f *scanResult) nextSearch(own string) *dockerSearch {
	configs := f.Names("dockerunit")
	for _, unit := range f.Names("dockerunit") {
		configs = append(configs, unit+".d/*.conf")
	}
	running := append(slices.Collect(maps.Values(f.stores.runningRoots())), own)
	usual := f.usualRoots()
	roots := slices.Clone(running)
	for _, file := range f.stores.Names("dockerconfig") {
		set, more := distro.ReadDockerConfig(f.stores.Records["dockerconfig"][file])
		roots, configs = append(roots, set...), append(configs, more...)
		// A Docker that is seen to use the root that it was moved to will not go back to the copy that it left.
		if slices.ContainsFunc(running, func(root string) bool { return withinAny(root, set) }) {
			usual = slices.DeleteFunc(usual, func(root string) bool { return root == distro.UsualDockerRoot(file) })
		}
	}
	return &dockerSearch{configs: sorted(configs), roots: sorted(lists.Filter(append(roots, usual...), func(root string) bool { return root != "" })), own: own}
}

// runningRoots returns each running daemon's data root by its process id, or "" where that does not show.
func (s inventory) runningRoots() map[string]string {
	roots := map[string]string{}
	for _, pid := range s.daemons() {
		_, file, _ := strings.Cut(s.Records["dockerfiles"][pid], " -> ")
		roots[pid], _, _ = strings.Cut(file, "/volumes/metadata.db")
	}
	return roots
}

// readStores adds to the scan what the searched Dockers hold for others. It returns "" if they are proved to hold
// nothing of the cluster's, and otherwise says why not.
func (f *scanResult) readStores() string {
	s := f.stores
	for pid, root := range s.runningRoots() {
		if root == "" {
			return "there is no telling where the dockerd with process id " + pid + " stores its containers"
		}
	}
	for _, root := range f.search.roots {
		// A default root is empty until Docker first starts. A chosen one may be on a disk that is not mounted.
		isDefault := s.Has("dataroot", root) || f.Has("dataroot", root)
		if !path.IsAbs(root) || s.Has("unreadstore", root) || !s.Has("hasstore", root) && !isDefault && root != distro.DockerRoot {
			return fmt.Sprintf("its data root %.200q cannot be read", root)
		}
	}
	var others []docker.Container
	for _, root := range s.Names("store") {
		stored, err := docker.ParseStored(s.Records["store"][root])
		if err != nil {
			return fmt.Sprintf("a container's record in %.200q is damaged", root)
		}
		if own := containersToRemove(stored); len(own) > 0 {
			return fmt.Sprintf("%.200q holds containers of a cluster: %s", root, names(own))
		}
		others = append(others, stored...)
	}
	f.containers = append(f.containers, others...)
	for _, name := range s.Names("storedvolume") {
		if f.volumes == nil {
			f.volumes = map[string]docker.Volume{}
		}
		if _, listed := f.volumes[name]; !listed {
			f.volumes[name] = docker.Volume{}
		}
	}
	return ""
}
