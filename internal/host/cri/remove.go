package cri

import (
	"context"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/sundown/sundown/internal/remote"
)

// parallelSandboxes bounds how many network plugins run at once. They queue for the firewall's lock anyway.
const parallelSandboxes = 8

// An Outcome says how the removal of a pod failed. It is the zero value for one that went as it should.
type Outcome struct {
	// Err is why the pod is still there.
	Err error
	// Bypassed is why the CRI could not remove a pod that containerd then deleted. The CRI lists that pod until containerd restarts.
	Bypassed error
}

// TimedOut reports whether the runtime gave no answer, so that asking again would only take as long again.
func (o Outcome) TimedOut() bool { return timedOut(o.Err) }

func timedOut(err error) bool { return status.Code(err) == codes.DeadlineExceeded }

// Remove removes pods of the runtime at a socket, and returns the outcomes by the pods' ids. Pods on the host's network
// are left until all others are gone: the network plugin's agent and the API server are among them, and are needed for that.
func Remove(ctx context.Context, conn remote.Conn, socket string, pods []Pod) (map[string]Outcome, error) {
	outcomes := map[string]Outcome{}
	err := withClient(ctx, conn, socket, func(c client) error {
		var own, onHostNetwork []Pod
		for i, onHost := range each(pods, func(pod Pod) bool { return c.usesHostNetwork(ctx, pod) }) {
			if onHost {
				onHostNetwork = append(onHostNetwork, pods[i])
			} else {
				own = append(own, pods[i])
			}
		}
		slots := make(chan struct{}, parallelSandboxes)
		for _, wave := range [][]Pod{own, onHostNetwork} {
			failed := false
			for i, outcome := range each(wave, func(pod Pod) Outcome { return c.remove(ctx, pod, slots) }) {
				outcomes[wave[i].ID()], failed = outcome, failed || outcome.Err != nil
			}
			if failed {
				break
			}
		}
		return ctx.Err()
	})
	return outcomes, err
}

func (c client) usesHostNetwork(ctx context.Context, pod Pod) bool {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	answer, _ := c.PodSandboxStatus(ctx, &runtimeapi.PodSandboxStatusRequest{PodSandboxId: pod.sandbox}) // the removal meets the same error
	return answer.GetStatus().GetLinux().GetNamespaces().GetOptions().GetNetwork() == runtimeapi.NamespaceMode_NODE
}

func (c client) remove(ctx context.Context, pod Pod, slots chan struct{}) Outcome {
	if pod.Stranded {
		return Outcome{Err: c.deleteFromContainerd(ctx, pod)}
	}
	// What will not stop is killed with its sandbox.
	each(pod.containers, func(id string) error { return c.stopContainer(ctx, id) })
	slots <- struct{}{}
	defer func() { <-slots }()
	err := c.removeSandbox(ctx, pod)
	if err != nil && !timedOut(err) {
		err = c.removeSandbox(ctx, pod)
	}
	// A network plugin that needs the cluster's API server fails for good once the cluster is deleted.
	if err == nil || !pod.inContainerd {
		return Outcome{Err: err}
	}
	switch lastErr := c.deleteFromContainerd(ctx, pod); {
	case lastErr == nil:
		return Outcome{Bypassed: err}
	case timedOut(err):
		return Outcome{Err: err} // or the purge would wait as long again at each of its tries
	default:
		return Outcome{Err: lastErr}
	}
}

func (c client) stopContainer(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, Grace+c.timeout)
	defer cancel()
	_, err := c.StopContainer(ctx, &runtimeapi.StopContainerRequest{ContainerId: id, Timeout: int64(Grace.Seconds())})
	return err
}

// removeSandbox has the two minutes that the kubelet gives a runtime, unless ssh.timeout was changed.
func (c client) removeSandbox(ctx context.Context, pod Pod) error {
	ctx, cancel := context.WithTimeout(ctx, 4*c.timeout)
	defer cancel()
	_, err := c.StopPodSandbox(ctx, &runtimeapi.StopPodSandboxRequest{PodSandboxId: pod.sandbox})
	if unlessGone(err) == nil {
		_, err = c.RemovePodSandbox(ctx, &runtimeapi.RemovePodSandboxRequest{PodSandboxId: pod.sandbox})
	}
	// The runtime has the same deadline, and may report it first, under any code.
	if deadline, _ := ctx.Deadline(); unlessGone(err) != nil && time.Now().After(deadline) {
		return status.Error(codes.DeadlineExceeded, Message(err))
	}
	return unlessGone(err)
}

// each makes the calls all at once, and returns their results in order.
func each[In, Out any](inputs []In, call func(In) Out) []Out {
	results := make([]Out, len(inputs))
	var group sync.WaitGroup
	for i, input := range inputs {
		group.Go(func() { results[i] = call(input) })
	}
	group.Wait()
	return results
}
