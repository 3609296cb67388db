package host

import (
	"cmp"
	"context"
	_ "embed" // for remove_kernel.sh
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/poll"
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

//go:embed remove_kernel.sh
var kernelFunctions string

// errLogInAgain ends the work on a connection whose host waits for a change of its firewall to be confirmed.
var errLogInAgain = errors.New("a change of the firewall is to be confirmed")

// rootRemover removes items as root. One removal can take other items with it, so an item counts as
// removed when one scan showed it and the next does not. It outlives a connection.
type rootRemover struct {
	*counter
	conn     remote.Conn
	options  scanOptions
	decision *decision
	// obstacle is why the last removal failed, if it did. If it hung, it is not tried again.
	obstacle string
	hung     bool
	// awaitsConfirmation is set from a change of the firewall until a new login has been tried.
	awaitsConfirmation bool
	// firewallTries counts across connections, since each try ends with a new one.
	firewallTries int
}

func (s *rootRemover) purge(ctx context.Context, conn remote.Conn, v *decision) error {
	s.conn = conn
	pending := v.Names("rollback")
	if len(pending) == 0 {
		return removeByRank(ctx, s, s.applyScan(v), rootTries)
	}
	// An attempt was cut off. If this one went on, the host would put the rules back behind its back.
	if s.firewallTries >= rootTries {
		return spec.Problem{
			Code:    spec.CodeResidue,
			Message: "a rollback of the host's firewall has not finished, going by " + pending[0],
			Fix:     "that folder holds the rules as they were: restore them if the host needs them, and delete it; then run the command again",
		}
	}
	return cmp.Or(poll.Sleep(ctx, time.Second), s.awaitConfirmation())
}

func (s *rootRemover) awaitConfirmation() error {
	s.firewallTries++
	s.awaitsConfirmation = true
	return errLogInAgain
}

func (s *rootRemover) list(ctx context.Context) ([]item, error) {
	v, err := s.scan(ctx, s.conn)
	if err != nil {
		return nil, err
	}
	return s.applyScan(v), nil
}

// scan carries over what the last removal allows, once.
func (s *rootRemover) scan(ctx context.Context, conn remote.Conn) (*decision, error) {
	options := s.options
	s.options.carried = carried{}
	return rescan(ctx, conn, options)
}

// applyScan counts what is gone since the last scan, and returns what is left. dockerRemover counts Docker's containers.
func (s *rootRemover) applyScan(v *decision) []item {
	s.needsScan = false
	s.countGone(s.unsure, v.remove)
	s.countGone(s.listed, v.remove)
	s.decision, s.listed = v, byID(lists.Filter(v.remove, func(it item) bool { return !it.inDocker() }))
	return v.remove
}

func (s *rootRemover) remove(ctx context.Context, batch []item) error {
	rollback := rollbackCalls(batch, remote.WorkTimeout(s.conn))
	if s.hung || rollback != nil && s.firewallTries >= rootTries {
		return s.residueError(batch)
	}
	s.obstacle, s.options.carried = "", s.decision.carry(batch[0].rank)
	if batch[0].inDocker() {
		return s.purgeDocker(ctx, s.decision.docker, containersToRemove(s.decision.containers))
	}
	if s.needsScan = true; batch[0].rank == rankCRIPods {
		return s.removePods(ctx, batch)
	}
	var next error
	if rollback != nil {
		next = s.awaitConfirmation()
	}
	answer, err := s.run(ctx, s.decision.removalCalls(batch, rollback)...)
	if err != nil {
		return fmt.Errorf("remove %s: %w", names(batch), err)
	}
	if s.obstacle = firstFailure(answer); len(answer["hung"]) > 0 {
		s.obstacle, s.hung = "unmounting "+answer.Names("hung")[0]+" did not finish in time", true
	}
	return next
}

// run makes the calls as root.
func (s *rootRemover) run(ctx context.Context, calls ...remote.Call) (remote.Records, error) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	// The first record shows that sudo let the script run.
	calls = slices.Concat(toolCalls(s.decision.settings), []remote.Call{{"say", "root", ""}}, calls)
	script := remote.Script(commonFunctions+removeFunctions+kernelFunctions+rollbackFunctions+cri.RemoveFunctions, calls...)
	answer, err := remote.Run(ctx, s.conn, remote.Script("", remote.Call{"as_root", script}))
	if err == nil && !answer.Has("root", "") {
		err = rootRequired(s.conn.Info().User, "the purge")
	}
	return answer, err
}

func firstFailure(answer remote.Records) string {
	if failed := answer.Names("failed"); len(failed) > 0 {
		return failed[0] + ": " + prose.Brief(answer["failed"][failed[0]])
	}
	return ""
}

func (v *decision) removalCalls(batch []item, rollback []remote.Call) (calls []remote.Call) {
	r := batch[0].rank
	if r == rankKernel {
		calls = append([]remote.Call{{"ignore_hangup"}}, rollback...)
	}
	for _, it := range batch {
		if r >= rankIdentity && holdsAny(it.Name, v.expand(func(d *distro.Distribution) []string { return d.CAFiles })) {
			calls = append(calls, remote.Call{"unless_mounted", it.Name, escapeMount(it.Name), "delete_all_but_ca"})
		}
	}
	if r == rankFiles { // in the later ranks, the order of the files matters
		calls = deleteFilesCalls(batch)
	}
	for _, it := range batch {
		calls = append(calls, it.removal)
	}
	if r == rankShims {
		calls = append(calls, cri.KillTerminated())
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

// deleteFilesCalls spare the host two processes for each of the many small files that lie side by side.
func deleteFilesCalls(batch []item) (calls []remote.Call) {
	byFolder := map[string][]string{}
	for _, it := range batch {
		if dir := path.Dir(it.Name); it.removal[len(it.removal)-1] == "delete" {
			byFolder[dir] = append(byFolder[dir], it.Name)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(byFolder)) {
		if paths := byFolder[dir]; len(paths) > 1 {
			calls = append(calls, append(remote.Call{"delete_files"}, paths...))
		}
	}
	return calls
}

func (s *rootRemover) residueError(found []item) error {
	batch, why := firstBatch(found), cmp.Or(s.obstacle, "they keep coming back")
	if batch[0].rank == rankMounts {
		return spec.Problem{
			Code:    spec.CodeMountStuck,
			Message: fmt.Sprintf("no file was deleted, because mounts are left (%s); %s", names(batch), why),
			Fix:     "on the host, end what uses it (`sudo fuser -vm PATH`) or bring its server back, or reboot; then run the command again",
		}
	}
	fix := "remove that by hand, or stop what brings it back"
	if s.hung && batch[0].rank == rankCRIPods {
		// Even a killed process waits until its open files are written.
		fix = "if that pod has a network volume, bring its server back; otherwise restart the runtime, or reboot"
	}
	return spec.Problem{
		Code:    spec.CodeResidue,
		Message: fmt.Sprintf("left on the host: %s; %s", names(batch), why),
		Fix:     fix + "; then run the command again",
	}
}
