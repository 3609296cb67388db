package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
)

// findings are what one scan of a host found.
type findings struct {
	system
	survey
	pin facts.Pin
	// settings are the pinned ones, and those that the host has now.
	settings settings
	// unreadConfig is set if a file that may hold more could not be understood.
	unreadConfig error
	// unmountSeconds is how long an unmount may take.
	unmountSeconds string

	hostKey   string
	reachedAt netip.Addr
	// docker is nil on a host that has none.
	docker     *docker
	containers []container
	volumes    map[string]dockerVolume
	sizes      map[spec.Item]int64
	// cas are those that Docker's containers show.
	cas facts.CAs

	// currentCAs are those of the host's cluster. If it is not joined to one, they are allCAs: all that it has files of.
	currentCAs, allCAs facts.CAs
	joined             bool
}

// extra is a question to Docker that only some scans ask.
type extra func(context.Context, *findings) error

func proveRemoval(ctx context.Context, f *findings) error { return f.docker.proveRemoval(ctx) }

// A look says how a host is scanned.
type look struct {
	socket string
	pin    facts.Pin
	// report asks also for what is only shown: sizes, and what an ordinary account sees outside Docker.
	report bool
	extras []extra
}

// scan asks the shell and Docker at the same time. With an error it still
// returns a verdict, if the shell's part of the facts is known.
func scan(ctx context.Context, conn *ssh.Conn, l look) (*verdict, error) {
	f := &findings{
		hostKey: conn.HostKey, reachedAt: conn.IP, pin: l.pin, settings: l.pin.Layout.Settings,
		unmountSeconds: strconv.Itoa(max(1, int(conn.Timeout().Seconds()))),
	}
	var shell errgroup.Group
	shell.Go(func() error { return f.askShell(ctx, conn, l) })
	dockerErr := f.askDocker(ctx, conn, cmp.Or(l.socket, defaultSocket), l.extras)
	if err := shell.Wait(); err != nil {
		return nil, err
	}
	if dockerErr == nil {
		dockerErr = f.fillGaps(ctx)
	} else if fault.Is(dockerErr, spec.CodeDockerAbsent) && l.socket == "" {
		f.docker, dockerErr = nil, nil
	}
	// Folders that the host names are not known until it has been asked once. After preflight they are pinned.
	if asked := len(f.settings); f.learnSettings() > asked && (f.root() || l.report) {
		if err := f.askShell(ctx, conn, l); err != nil {
			return nil, err
		}
	}
	v := f.decide()
	if dockerErr == nil && f.rancherServer() != "" {
		return v, nil // its embedded K3s must not hide what it is
	}
	if rootErr := f.lacksRoot(conn.User()); dockerErr != nil || rootErr != nil {
		conn.Retire()
		return v, cmp.Or(refuseRancherServer(f.rancherServer()), errors.Join(dockerErr, rootErr))
	}
	return v, v.refusal
}

func (f *findings) askShell(ctx context.Context, conn *ssh.Conn, l look) error {
	output, err := consult(ctx, conn, surveyScript(f.settings, l.report),
		marked(systemScript)+surveyCommand(whatNeedsRoot(f.pin) != "", l.report), slices.Concat([]string{rancherState}, openRC, hints())...)
	if err != nil {
		return err
	}
	lines, _, _ := strings.Cut(output, "\x00")
	said, err := parseAnswers(lines)
	if err != nil {
		return err
	}
	f.system = parseSystem(said)
	if f.records, err = parseRecords(output); err != nil {
		return err
	}
	if !said.has("processes") && kubeletListens(ctx, conn) {
		f.programs = append(f.programs, "kubelet")
	}
	return ctx.Err()
}

// learnSettings returns how many are known afterwards.
func (f *findings) learnSettings() int {
	f.settings = f.settings.with(prefixes(f.containers)...)
	for _, d := range distributions {
		for _, file := range f.configsOf(d) {
			found, err := readSettings(d, file, f.records["text"][file])
			f.settings, f.unreadConfig = f.settings.with(found...), cmp.Or(f.unreadConfig, err)
		}
	}
	return len(f.settings)
}

func (f *findings) lacksRoot(user string) error {
	why := whatNeedsRoot(f.pin)
	for _, d := range distributions {
		if i := slices.IndexFunc(d.hints, func(p string) bool { return slices.Contains(f.paths, p) }); i >= 0 {
			why = fmt.Sprintf("%s (%s)", d.name, d.hints[i])
		}
	}
	if why == "" || f.root() {
		return nil
	}
	return rootRequired(user, why)
}

func (f *findings) askDocker(ctx context.Context, conn *ssh.Conn, socket string, extras []extra) (err error) {
	f.docker, err = ssh.Memo(conn, socket, func() (*docker, error) { return openDocker(ctx, conn, socket) })
	if err != nil {
		return err
	}
	if f.containers, err = f.docker.firstListing(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, ask := range extras {
		group.Go(func() error { return ask(ctx, f) })
	}
	group.Go(func() (err error) {
		f.cas, err = f.docker.readCA(ctx, rkeCAFiles(f.containers))
		return err
	})
	return group.Wait()
}

// fillGaps turns to second-best sources for what is still unknown.
func (f *findings) fillGaps(ctx context.Context) (err error) {
	if len(f.cas) == 0 && len(doomed(f.containers)) > 0 {
		f.cas = f.fileCAs
	}
	if len(f.cas) == 0 {
		if f.cas, err = f.docker.readCA(ctx, podCAFiles(f.containers)); err != nil {
			return err
		}
	}
	if f.hostname == "" {
		f.hostname, err = f.docker.hostname(ctx)
	}
	return err
}

// rescan scans a host that must still be the pinned one. Another machine is
// named as such even if its scan failed, since mending that would be no cure.
func rescan(ctx context.Context, conn *ssh.Conn, l look) (*verdict, error) {
	v, err := scan(ctx, conn, l)
	if v == nil {
		return nil, err
	}
	if refusal := v.differsFrom(l.pin); refusal != nil {
		return nil, refusal
	}
	return v, err
}
