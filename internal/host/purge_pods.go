package host

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// removePods removes pods through their runtime's API. A second runtime's pods wait for the next try.
func (s *rootRemover) removePods(ctx context.Context, batch []item) error {
	socket := batch[0].pod.Socket
	batch = lists.Filter(batch, func(it item) bool { return it.pod.Socket == socket })
	outcomes, err := cri.Remove(ctx, s.conn, socket, lists.Map(batch, func(it item) cri.Pod { return it.pod }))
	if err != nil {
		return fmt.Errorf("remove %s: %w", names(batch), err)
	}
	var bypassed string
	for _, it := range batch {
		switch outcome := outcomes[it.id]; {
		case outcome.TimedOut():
			s.obstacle, s.hung = "the runtime did not finish removing "+it.Name+" in time", true
		case outcome.Err != nil:
			s.obstacle = cmp.Or(s.obstacle, it.Name+": "+cri.Message(outcome.Err))
		case outcome.Bypassed != nil:
			bypassed = it.Name + ": " + cri.Message(outcome.Bypassed)
		}
	}
	if bypassed == "" {
		return nil
	}
	return s.restartContainerd(ctx, socket, bypassed)
}

// restartContainerd makes the CRI forget the pods that were deleted behind its back. Other containers go on running.
func (s *rootRemover) restartContainerd(ctx context.Context, socket, cause string) error {
	why := "it is not containerd.service"
	if socket == cri.HostSocket {
		answer, err := s.run(ctx, remote.Call{"restart_containerd"})
		if why = firstFailure(answer); err != nil || why == "" {
			return err
		}
	}
	return spec.Problem{
		Code: spec.CodeResidue,
		Message: fmt.Sprintf("a pod has ended, but the runtime at %s lists it until it restarts, which Sundown cannot do (%s); its own removal failed with %s",
			socket, why, cause),
		Fix: "restart that runtime when it suits you; then run the command again",
	}
}
