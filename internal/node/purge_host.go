package node

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
)

const (
	// hostTries, with the pauses between them, gives a rank about five seconds to take effect.
	hostTries = 8
	// stageLimit leaves time to delete a large image store.
	stageLimit = 30 * time.Minute
)

// hostSource is the source of all that root removes. One removal can take other things along, so
// what counts as removed is what a scan showed and the next one does not.
type hostSource struct {
	*tally
	conn    *ssh.Conn
	scan    func() (*verdict, error)
	verdict *verdict
	// said is what the last removal reported.
	said records
}

func (t *tally) purgeHost(ctx context.Context, conn *ssh.Conn, v *verdict, scan func() (*verdict, error)) error {
	s := &hostSource{tally: t, conn: conn, scan: scan}
	return empty(ctx, s, s.account(v), hostTries)
}

func (s *hostSource) list(context.Context) ([]item, error) {
	v, err := s.scan()
	if err != nil {
		return nil, err
	}
	return s.account(v), nil
}

// account takes in a scan, and returns what it found. Docker's containers count themselves.
func (s *hostSource) account(v *verdict) []item {
	s.unscanned = false
	s.settle(s.unsure, v.remove)
	s.settle(s.listed, v.remove)
	s.verdict, s.listed = v, byID(lists.Filter(v.remove, func(it item) bool { return it.removal != nil }))
	return v.remove
}

func (s *hostSource) remove(ctx context.Context, stage []item) error {
	if len(s.said["hung"]) > 0 {
		return s.leftOver(stage)
	}
	if s.said = nil; stage[0].removal == nil {
		return s.purgeDocker(ctx, s.verdict.docker, doomed(s.verdict.containers))
	}
	s.unscanned = true
	ctx, cancel := context.WithTimeout(ctx, stageLimit)
	defer cancel()
	output, err := s.conn.Feed(ctx, script(removeFunctions, s.verdict.stageCalls(stage)), preamble+asRoot)
	if err != nil {
		return fmt.Errorf("remove %s: %w", names(stage), err)
	}
	if s.said, err = parseRecords(output); s.said == nil && err == nil {
		return rootRequired(s.conn.User(), "removing "+names(stage))
	}
	return err
}

func (v *verdict) stageCalls(stage []item) []call {
	calls, r := toolCalls(v.settings), stage[0].rank
	if r == rankNetwork {
		calls = append(calls, call{"hold_on"})
	}
	for _, it := range stage {
		if r >= rankIdentity && holdsAny(it.Name, v.caFiles()) {
			calls = append(calls, call{"guarded", it.Name, escapeMount(it.Name), "thin"})
		}
	}
	for _, it := range stage {
		calls = append(calls, it.removal)
	}
	if r < rankFiles {
		return calls
	}
	for _, shell := range slices.Backward(sorted(v.shells)) {
		calls = append(calls, call{"drop_if_empty", shell})
	}
	if slices.ContainsFunc(stage, func(it item) bool { return strings.Contains(it.Name, "/systemd/") }) {
		calls = append(calls, call{"reload_units"})
	}
	return calls
}

func (v *verdict) caFiles() []string {
	var files []string
	for _, d := range v.present {
		files = append(files, v.settings.expand(d, d.cas...)...)
	}
	return files
}

func (s *hostSource) leftOver(found []item) error {
	stage, said := firstStage(found), s.said
	why := "they keep coming back"
	if hung := said.names("hung"); len(hung) > 0 {
		why = "unmounting " + hung[0] + " did not finish in time"
	} else if failed := said.names("failed"); len(failed) > 0 {
		why = failed[0] + ": " + prose.Brief(said["failed"][failed[0]])
	}
	if stage[0].rank == rankMounts {
		return spec.Problem{
			Code:    spec.CodeMountStuck,
			Message: fmt.Sprintf("no file was deleted, because mounts are left (%s); %s", names(stage), why),
			Fix:     "on the host, end what uses it (`sudo fuser -vm PATH`) or bring its server back, or reboot; then run the command again",
		}
	}
	return spec.Problem{
		Code:    spec.CodeResidue,
		Message: fmt.Sprintf("left on the host: %s; %s", names(stage), why),
		Fix:     "remove that by hand, or stop what brings it back; then run the command again",
	}
}
