package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// scanResult is what one scan of a host found.
type scanResult struct {
	system
	inventory
	pin facts.Pin
	// settings are the pinned ones, and those that the host has now.
	settings distro.Settings
	// configErr is set if a file that may hold more could not be understood.
	configErr error
	// unmountSeconds is how long an unmount may take.
	unmountSeconds string

	hostKey   string
	reachedAt netip.Addr
	// docker is nil on a host that has none.
	docker     *docker.Client
	containers []docker.Container
	volumes    map[string]docker.Volume
	sizes      map[spec.Item]int64
	// dockerCAs are those that Docker's containers show.
	dockerCAs facts.CAs

	// currentCAs are those of the cluster that the host is joined to. If there is none, they are allCAs: those in any of its files.
	currentCAs, allCAs facts.CAs
	joined             bool
}

// dockerQuery is a question to Docker that only some scans ask.
type dockerQuery func(context.Context, *scanResult) error

func checkCanRemove(ctx context.Context, f *scanResult) error { return f.docker.CheckCanRemove(ctx) }

// scanOptions say how a host is scanned.
type scanOptions struct {
	socket string
	pin    facts.Pin
	// forDisplay asks also for what is only shown: sizes, and what an ordinary account sees outside Docker.
	forDisplay bool
	queries    []dockerQuery
}

// scan queries the shell and Docker at the same time. With an error it still returns a decision, if the shell answered.
func scan(ctx context.Context, conn remote.Conn, options scanOptions) (*decision, error) {
	f := &scanResult{
		hostKey: conn.Info().HostKey, reachedAt: conn.Info().IP, pin: options.pin, settings: options.pin.Layout.Settings,
		unmountSeconds: strconv.Itoa(max(1, int(conn.Info().Timeout.Seconds()))),
	}
	var shell errgroup.Group
	shell.Go(func() error { return f.scanShell(ctx, conn, options) })
	dockerErr := f.scanDocker(ctx, conn, cmp.Or(options.socket, docker.DefaultSocket), options.queries)
	if err := shell.Wait(); err != nil {
		return nil, err
	}
	if dockerErr == nil {
		dockerErr = f.useFallbacks(ctx)
	} else if fault.Is(dockerErr, spec.CodeDockerAbsent) && options.socket == "" {
		f.docker, dockerErr = nil, nil
	}
	// The first scan learns of custom folders from the host's configuration, and has to list those too. Later they are pinned.
	if asked := len(f.settings); f.readSettings() > asked && (f.root() || options.forDisplay) {
		if err := f.scanShell(ctx, conn, options); err != nil {
			return nil, err
		}
	}
	v := f.decide()
	if dockerErr == nil && f.rancherServer() != "" {
		return v, nil // report the Rancher server, and not a problem with its embedded K3s
	}
	if rootErr := f.checkRoot(conn.Info().User); dockerErr != nil || rootErr != nil {
		conn.Retire()
		return v, cmp.Or(refuseRancherServer(f.rancherServer()), errors.Join(dockerErr, rootErr))
	}
	return v, v.refusal
}

func (f *scanResult) scanShell(ctx context.Context, conn remote.Conn, options scanOptions) error {
	answer, err := remote.Query(ctx, conn, scanScript(f.settings, whatNeedsRoot(f.pin) != "", options.forDisplay))
	if err != nil {
		return err
	}
	f.system, f.Records = parseSystem(answer), answer
	// Where the processes cannot be seen, only its port shows a kubelet.
	if !answer.Has("procfs", "") && remote.Probe(ctx, conn, "tcp", kubeletHealthz) == nil {
		f.programs = append(f.programs, "kubelet")
	}
	return ctx.Err()
}

// readSettings adds the settings in the host's configuration files, and returns how many are now known.
func (f *scanResult) readSettings() int {
	f.settings = f.settings.With(rkePrefixes(f.containers)...)
	for _, d := range distro.All {
		for _, file := range f.configsOf(d) {
			found, err := distro.ReadSettings(d, file, f.Records["text"][file])
			f.settings, f.configErr = f.settings.With(found...), cmp.Or(f.configErr, err)
		}
	}
	return len(f.settings)
}

func (f *scanResult) checkRoot(user string) error {
	why := whatNeedsRoot(f.pin)
	for _, d := range distro.All {
		if i := slices.IndexFunc(d.RootHints, func(p string) bool { return slices.Contains(f.paths, p) }); i >= 0 {
			why = fmt.Sprintf("%s (%s)", d.Name, d.RootHints[i])
		}
	}
	if why == "" || f.root() {
		return nil
	}
	return rootRequired(user, why)
}

func (f *scanResult) scanDocker(ctx context.Context, conn remote.Conn, socket string, queries []dockerQuery) (err error) {
	f.docker, err = docker.Connect(ctx, conn, socket)
	if err != nil {
		return err
	}
	if f.containers, err = f.docker.FirstContainers(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, ask := range queries {
		group.Go(func() error { return ask(ctx, f) })
	}
	group.Go(func() (err error) {
		f.dockerCAs, err = readCA(ctx, f.docker, rkeCAFiles(f.containers))
		return err
	})
	return group.Wait()
}

// useFallbacks finds the CA and the host name in other ways, if they are still unknown.
func (f *scanResult) useFallbacks(ctx context.Context) (err error) {
	if len(f.dockerCAs) == 0 && len(containersToRemove(f.containers)) > 0 {
		f.dockerCAs = f.fileCAs
	}
	if len(f.dockerCAs) == 0 {
		if f.dockerCAs, err = readCA(ctx, f.docker, podCAFiles(f.containers)); err != nil {
			return err
		}
	}
	if f.hostname == "" {
		f.hostname, err = f.docker.Hostname(ctx)
	}
	return err
}

// scanPinned scans a host that must still be the pinned one. If it is another, that is the error, even if the scan failed
// too.
func scanPinned(ctx context.Context, conn remote.Conn, options scanOptions) (*decision, error) {
	v, err := scan(ctx, conn, options)
	if v == nil {
		return nil, err
	}
	if refusal := v.checkIdentity(options.pin); refusal != nil {
		return nil, refusal
	}
	return v, err
}
