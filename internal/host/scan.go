package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/cri"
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
	// moved are the files that a distribution's configuration names, pinned or found now. movedErr is set if one cannot be read.
	moved    distro.Settings
	movedErr error
	// configuredForDocker is set if that configuration makes Docker the kubelet's runtime.
	configuredForDocker bool
	// unmountSeconds is how long an unmount may take.
	unmountSeconds string

	hostKey   string
	reachedAt netip.Addr
	// docker is nil on a host that has none, or can do without it. dockerUnusable then says which.
	docker         *docker.Client
	dockerUnusable spec.Code
	containers     []docker.Container
	volumes        map[string]docker.Volume
	sizes          map[spec.Item]int64
	// dockerCAs are those that Docker's containers show.
	dockerCAs facts.CAs
	// search is nil until root is asked about Dockers that the scan has no connection to, and stores is its answer.
	search *dockerSearch
	stores inventory
	// runtimes are those other than Docker that are up, by their sockets.
	runtimes map[string]cri.Runtime

	// currentCAs are those of the cluster that the host is joined to. If there is none, they are allCAs: those in any of its files.
	currentCAs, allCAs facts.CAs
	joined             bool
}

// dockerQuery is a question to Docker that only some scans ask. It is asked while the containers are being listed.
type dockerQuery func(context.Context, *scanResult) error

func checkCanRemove(ctx context.Context, f *scanResult) error { return f.docker.CheckCanRemove(ctx) }

// scanOptions say how a host is scanned.
type scanOptions struct {
	socket string
	pin    facts.Pin
	// forDisplay asks also for what is only shown: sizes, and what an ordinary account sees outside Docker.
	forDisplay bool
	// stays is set for a host that is not to be purged, and so need not show all that is on it.
	stays bool
	// approved is set once a run may change the host, as a connection to a Docker that starts on demand does.
	approved bool
	queries  []dockerQuery
	carried  carried
}

func (o scanOptions) dockerSocket() string { return cmp.Or(o.socket, docker.DefaultSocket) }

// expectsDocker reports whether it is known before the scan that the cluster runs on Docker, or is to.
func (o scanOptions) expectsDocker() bool { return o.socket != "" || o.pin.Layout.Docker }

// scan queries the shell and Docker. With an error it still returns a decision, if the shell answered.
func scan(ctx context.Context, conn remote.Conn, options scanOptions) (*decision, error) {
	f := &scanResult{
		hostKey: conn.Info().HostKey, reachedAt: conn.Info().IP, pin: options.pin, settings: options.pin.Layout.Settings, moved: options.pin.Layout.Configs,
		unmountSeconds: strconv.Itoa(max(1, int(conn.Info().Timeout.Seconds()))), search: options.carried.search,
	}
	if search, ok := conn.Cache().Load(searchKey{}); ok {
		f.search = search.(*dockerSearch)
	}
	var shell errgroup.Group
	shell.Go(func() error { return f.scanShell(ctx, conn, options) })
	var dockerErr error
	// Otherwise the shell has to show first that there is a Docker, and that connecting would not start it.
	atOnce := options.approved && options.expectsDocker()
	if atOnce {
		dockerErr = f.scanDocker(ctx, conn, options.dockerSocket(), options.queries)
	}
	if err := shell.Wait(); err != nil {
		return nil, err
	}
	if !atOnce {
		if dockerErr = f.dockerObstacle(options.dockerSocket(), conn.Info().User); dockerErr == nil {
			dockerErr = f.scanDocker(ctx, conn, options.dockerSocket(), options.queries)
		}
	}
	if err := f.followSettings(ctx, conn, options); err != nil {
		return nil, err
	}
	if dockerErr != nil {
		dockerErr = f.excuseDocker(ctx, conn, options, dockerErr)
	} else if dockerErr = f.useFallbacks(ctx); dockerErr == nil {
		dockerErr = f.checkOtherDockers(ctx, conn, options)
	}
	if f.runtimes = options.carried.runtimes; f.runtimes == nil {
		if err := f.scanRuntimes(ctx, conn); err != nil {
			return nil, err
		}
	}
	v := f.decide()
	if dockerErr == nil && f.rancherServer() != "" {
		return v, nil // report the Rancher server, and not a problem with its embedded K3s
	}
	if accountErr := f.checkAccount(conn.Info().User, options); dockerErr != nil || accountErr != nil {
		conn.Retire()
		// More rights would not help with a Kubernetes that Sundown does not purge.
		return v, cmp.Or(refuseRancherServer(f.rancherServer()), f.checkForeign(), errors.Join(dockerErr, accountErr))
	}
	return v, v.refusal
}

func (f *scanResult) scanShell(ctx context.Context, conn remote.Conn, options scanOptions) error {
	answer, err := remote.Query(ctx, conn, f.scanScript(options))
	if err != nil {
		return err
	}
	if f.system, f.Records = parseSystem(answer), answer; f.root() {
		maps.Copy(f.Records, options.carried.network)
		maps.Copy(f.Records, options.carried.packages)
	}
	return ctx.Err()
}

// followSettings scans again while the host's configuration names files and folders that were not asked about. Only a
// first scan has to, since they are then pinned.
func (f *scanResult) followSettings(ctx context.Context, conn remote.Conn, options scanOptions) error {
	for {
		settings, moved := len(f.settings), len(f.moved)
		if known := f.readSettings(); known == settings && len(f.moved) == moved || !f.root() && !options.forDisplay {
			return nil
		}
		if err := f.scanShell(ctx, conn, options); err != nil {
			return err
		}
	}
}

// readSettings adds the settings in the host's configuration files, and returns how many are now known.
func (f *scanResult) readSettings() int {
	f.settings = f.settings.With(rkePrefixes(f.containers)...)
	for _, d := range distro.All {
		for _, file := range f.configsOf(d) {
			text := f.Records["text"][file]
			found, err := distro.ReadSettings(d, file, text)
			f.settings, f.configErr = f.settings.With(found...), cmp.Or(f.configErr, err)
			found, err = distro.MovedConfigs(d, file, text)
			f.moved, f.movedErr = f.moved.With(found...), cmp.Or(f.movedErr, err)
			// A unit's drop-in can outlast the node.
			f.configuredForDocker = f.configuredForDocker || f.shows(d) && distro.RunsOnDocker(d, file, text)
		}
	}
	return len(f.settings)
}

// checkAccount fails if the account cannot see all that a purge has to.
func (f *scanResult) checkAccount(user string, options scanOptions) error {
	switch why := f.rootWanted(); {
	case f.Records == nil && !options.stays:
		return shellRequired(user)
	case why != "" && !f.root():
		return rootRequired(user, why)
	}
	return nil
}

// rootWanted says what on the host takes root to examine, or returns "".
func (f *scanResult) rootWanted() string {
	for _, d := range slices.Backward(distro.All) {
		if found := matching(f.paths, d.RootHints...); len(found) > 0 {
			return fmt.Sprintf("%s (%s)", d.Name, found[0])
		}
	}
	if why := whatNeedsRoot(f.pin); why != "" {
		return why
	}
	if found := matching(f.paths, distro.NodeTraces...); len(found) > 0 {
		return "looking for pods outside Docker (" + found[0] + ")"
	}
	if closed := f.Names("closed"); len(closed) > 0 {
		return "looking into " + closed[0] + ", which could hide a node,"
	}
	return ""
}

// dockerObstacle returns what the shell showed to stand in the way of connecting to Docker.
func (f *scanResult) dockerObstacle(socket, user string) error {
	err := docker.Obstacle(f.Records, socket, user)
	if err == nil && f.Has("docker", "dormant") {
		return docker.Dormant(socket)
	}
	return err
}

func (f *scanResult) scanDocker(ctx context.Context, conn remote.Conn, socket string, queries []dockerQuery) (err error) {
	f.docker, err = docker.Connect(ctx, conn, socket)
	if err != nil {
		return err
	}
	if err = f.listDocker(ctx, queries); f.docker.LowerVersion(err) {
		err = f.listDocker(ctx, queries)
	}
	if err != nil {
		return err
	}
	var sizes sync.WaitGroup
	defer sizes.Wait()
	// Only a scan that lists volumes shows sizes, and only of what is not the cluster's.
	if f.volumes != nil && f.sizes == nil && len(f.keptInDocker()) > 0 {
		sizes.Go(func() { f.sizes = f.docker.Sizes(ctx) })
	}
	f.dockerCAs, err = readCA(ctx, f.docker, rkeCAFiles(f.containers))
	return err
}

// listDocker lists the containers and asks the queries, all at once. The listing's error comes first.
func (f *scanResult) listDocker(ctx context.Context, queries []dockerQuery) (err error) {
	var others errgroup.Group
	for _, ask := range queries {
		others.Go(func() error { return ask(ctx, f) })
	}
	f.containers, err = f.docker.Containers(ctx)
	return cmp.Or(err, others.Wait())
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
	options.approved = true
	v, err := scan(ctx, conn, options)
	if v == nil {
		return nil, err
	}
	if refusal := v.checkIdentity(options.pin); refusal != nil {
		return nil, refusal
	}
	return v, err
}
