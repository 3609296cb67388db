package host

import (
	"context"
	_ "embed" // for rollback.sh
	"fmt"
	"strconv"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

//go:embed rollback.sh
var rollbackFunctions string

// rollbackCalls save the rules that a batch changes, and start the countdown to putting them back. There are none if it changes no rules.
func rollbackCalls(batch []item, window time.Duration) (calls []remote.Call) {
	for _, it := range batch {
		if it.backup != nil {
			calls = append(calls, append(remote.Call{"save_for_rollback"}, it.backup...))
		}
	}
	if len(calls) == 0 {
		return nil
	}
	return append(calls, remote.Call{"arm_rollback", strconv.Itoa(max(1, int(window.Seconds())))})
}

// confirmFirewall logs in again and calls off the host's rollback. A firewall lets an open connection go on,
// so only a new login shows that the host can still be reached. The caller has retired the old one.
func confirmFirewall(ctx context.Context, pool remote.Pool, access facts.Access, pin facts.Pin, window time.Duration) error {
	script := remote.Script("", remote.Call{"as_root", remote.Script(commonFunctions+rollbackFunctions, remote.Call{"confirm_firewall"})})
	var answer remote.Records
	var lockedOut, lastErr error
	// The second window is for the login that shows that the rules are back.
	done, err := poll.Until(ctx, 2*window, func() (bool, error) {
		lastErr = pool.Reuse(ctx, access, pin.ID.HostKey, func(ctx context.Context, conn remote.Conn) (err error) {
			if answer, err = remote.Query(ctx, conn, script); len(answer["changing"]) > 0 {
				conn.Retire()
			}
			return err
		})
		if fault.Is(lastErr, spec.CodeSSHTimeout, spec.CodeSSHRefused, spec.CodeSSHConnection) {
			lockedOut = lastErr
			return false, nil
		}
		return len(answer["changing"]) == 0, lastErr
	})
	switch {
	case err != nil:
		return err
	case !done:
		return lastErr
	case lockedOut == nil || len(answer["confirmed"]) > 0:
		return nil // the next scan shows whether the rules are gone
	}
	return spec.Problem{
		Code: spec.CodeFirewallLockout,
		Message: fmt.Sprintf("no new SSH login succeeded within %s of removing the cluster's firewall rules, so the host put them back (%s)",
			window, fault.Problems(lockedOut)[0].Message),
		Fix: "on the host, add a rule of your own that lets SSH in; then run the command again",
	}
}
