package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

const (
	// rootTries, with the pauses between them, gives a rank about five seconds to take effect.
	rootTries = 8
	// batchTimeout leaves time to delete a large image store.
	batchTimeout = 30 * time.Minute
)

// rootRemover removes items with a script run as root. One removal can take other items with it, so an item counts as
// removed when one scan showed it and the next does not.
type rootRemover struct {
	*counter
	conn     remote.Conn
	scan     func() (*decision, error)
	decision *decision
	// answer is what the last removal reported.
	answer remote.Records
}

func (t *counter) purgeAsRoot(ctx context.Context, conn remote.Conn, v *decision, scan func() (*decision, error)) error {
	s := &rootRemover{counter: t, conn: conn, scan: scan}
	return removeByRank(ctx, s, s.applyScan(v), rootTries)
}

func (s *rootRemover) list(context.Context) ([]item, error) {
	v, err := s.scan()
	if err != nil {
		return nil, err
	}
	return s.applyScan(v), nil
}

// applyScan counts what is gone since the last scan, and returns what is left. dockerRemover counts Docker's containers.
func (s *rootRemover) applyScan(v *decision) []item {
	s.needsScan = false
	s.countGone(s.unsure, v.remove)
	s.countGone(s.listed, v.remove)
	s.decision, s.listed = v, byID(lists.Filter(v.remove, func(it item) bool { return it.removal != nil }))
	return v.remove
}

func (s *rootRemover) remove(ctx context.Context, batch []item) (err error) {
	if len(s.answer["hung"]) > 0 {
		return s.residueError(batch)
	}
	if s.answer = nil; batch[0].removal == nil {
		return s.purgeDocker(ctx, s.decision.docker, containersToRemove(s.decision.containers))
	}
	s.needsScan = true
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	script := remote.Script(commonFunctions+removeFunctions+cri.RemoveFunctions, s.decision.removalCalls(batch)...)
	if s.answer, err = remote.Run(ctx, s.conn, remote.Script("", remote.Call{"as_root", script})); err != nil {
		return fmt.Errorf("remove %s: %w", names(batch), err)
	}
	if !s.answer.Has("root", "") {
		return rootRequired(s.conn.Info().User, "removing "+names(batch))
	}
	return nil
}

func (v *decision) removalCalls(batch []item) []remote.Call {
	// The first record shows that sudo let the script run.
	calls, r := append(toolCalls(v.settings), remote.Call{"say", "root", ""}), batch[0].rank
	if r == rankNetwork {
		calls = append(calls, remote.Call{"ignore_hangup"})
	}
	for _, it := range batch {
		if r >= rankIdentity && holdsAny(it.Name, v.expand(func(d *distro.Distribution) []string { return d.CAFiles })) {
			calls = append(calls, remote.Call{"unless_mounted", it.Name, escapeMount(it.Name), "delete_all_but_ca"})
		}
	}
	for _, it := range batch {
		calls = append(calls, it.removal)
	}
	if r < rankFiles {
		return calls
	}
	for _, dir := range slices.Backward(sorted(v.removeIfEmpty)) {
		calls = append(calls, remote.Call{"rmdir_if_empty", dir})
	}
	if slices.ContainsFunc(batch, func(it item) bool { return strings.Contains(it.Name, "/systemd/") }) {
		calls = append(calls, remote.Call{"reload_units"})
	}
	return calls
}

func (s *rootRemover) residueError(found []item) error {
	batch, answer := firstBatch(found), s.answer
	why := "they keep coming back"
	if hung := answer.Names("hung"); len(hung) > 0 {
		why = "unmounting " + hung[0] + " did not finish in time"
	} else if failed := answer.Names("failed"); len(failed) > 0 {
		why = failed[0] + ": " + prose.Brief(answer["failed"][failed[0]])
	}
	if batch[0].rank == rankMounts {
		return spec.Problem{
			Code:    spec.CodeMountStuck,
			Message: fmt.Sprintf("no file was deleted, because mounts are left (%s); %s", names(batch), why),
			Fix:     "on the host, end what uses it (`sudo fuser -vm PATH`) or bring its server back, or reboot; then run the command again",
		}
	}
	return spec.Problem{
		Code:    spec.CodeResidue,
		Message: fmt.Sprintf("left on the host: %s; %s", names(batch), why),
		Fix:     "remove that by hand, or stop what brings it back; then run the command again",
	}
}
