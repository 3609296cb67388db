package node

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
)

const (
	// maxTries, with the pauses between them, gives a stage about three seconds to take effect.
	maxTries = 8
	// stageLimit leaves time to delete a large image store.
	stageLimit = 30 * time.Minute
)

// inStages removes one rank at a time, and scans after each. So nothing is
// removed unless a scan has just shown that all that comes before it is gone.
func (p *purge) inStages(ctx context.Context, conn *ssh.Conn, v *verdict, scan func() (*verdict, error)) error {
	tries, empty := map[rank]int{}, 0
	var said records
	for {
		p.account(v.remove)
		pause := firstPause
		if len(v.remove) == 0 {
			if empty++; empty == 2 {
				return nil
			}
		} else {
			stage := firstStage(v.remove)
			r := stage[0].rank
			if tries[r] == maxTries || len(said["hung"]) > 0 {
				return leftOver(stage, said)
			}
			pause, empty = firstPause<<tries[r]-firstPause, 0
			tries[r]++
			var err error
			if said, err = p.removeStage(ctx, conn, v, stage); err != nil {
				return err
			}
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		var err error
		if v, err = scan(); err != nil {
			return err
		}
	}
}

func firstStage(items []item) []item {
	if n := slices.IndexFunc(items, func(it item) bool { return it.rank != items[0].rank }); n >= 0 {
		return items[:n]
	}
	return items
}

// account counts as removed what a scan showed and the next one does not, since
// one removal can take other things along. Docker's containers count themselves.
func (p *purge) account(found []item) {
	gone := p.listed
	p.listed = map[string]item{}
	for _, it := range found {
		if it.removal != nil {
			p.listed[it.id] = it
			delete(gone, it.id)
		}
	}
	p.record(slices.Collect(maps.Values(gone)))
}

func (p *purge) removeStage(ctx context.Context, conn *ssh.Conn, v *verdict, stage []item) (records, error) {
	if stage[0].removal == nil {
		return nil, p.run(ctx, v.docker, doomed(v.containers))
	}
	ctx, cancel := context.WithTimeout(ctx, stageLimit)
	defer cancel()
	output, err := conn.Feed(ctx, script(removeFunctions, v.stageCalls(stage)), preamble+asRoot)
	if err != nil {
		return nil, fmt.Errorf("remove %s: %w", names(stage), err)
	}
	said, err := parseRecords(output)
	if said == nil && err == nil {
		return nil, rootRequired(conn.User(), "removing "+names(stage))
	}
	return said, err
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

// leftOver explains a stage that would not go.
func leftOver(stage []item, said records) error {
	why := "they keep coming back"
	if hung := said.names("hung"); len(hung) > 0 {
		why = "unmounting " + hung[0] + " did not finish in time"
	} else if failed := said.names("failed"); len(failed) > 0 {
		why = fmt.Sprintf("%s: %.240s", failed[0], strings.Join(strings.Fields(said["failed"][failed[0]]), " "))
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

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}
