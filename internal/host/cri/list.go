package cri

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/remote"
)

// Runtime is what one runtime holds.
type Runtime struct {
	Pods []Pod
	// Others are the containers that belong to no pod, as namespace/id.
	Others []string
	// ImageStore is the folder of the images that were pulled through the CRI, if there are any.
	ImageStore string
	// Err is set if something listens on the socket, but could not be listed.
	Err error
	// ids are those of all its containers and sandboxes, as namespace/id.
	ids []string
}

// A Pod is a sandbox with its containers. A Stranded one is a single container that the CRI made, but no longer lists.
type Pod struct {
	Name     string
	Socket   string
	Stranded bool

	sandbox    string
	containers []string
	// inContainerd is set if containerd's own API can remove it, should the CRI fail.
	inContainerd bool
}

// ID is unique on a host.
func (p Pod) ID() string { return podNamespace + "/" + p.sandbox }

// Probe returns the call by which an inventory learns whether a runtime listens on the socket.
func Probe(socket string) remote.Call { return remote.Call{"runtime", socket} }

// Listening reports what Probe found.
func Listening(records remote.Records, socket string) bool { return records.Has("runtime", socket) }

// List returns what the runtime at a socket holds.
func List(ctx context.Context, conn remote.Conn, socket string) (runtime Runtime) {
	list := func(c client) (err error) {
		runtime, err = c.list(ctx, socket)
		return err
	}
	limit := eachWithin(remote.WorkTimeout(conn))
	if withClient(ctx, conn, socket, list, limit) == nil {
		return runtime
	}
	// It may just have ended with its unit, or be starting again.
	if err := poll.Sleep(ctx, time.Second); err != nil {
		return Runtime{Err: err}
	}
	probe := remote.Script(InventoryFunctions, remote.Call{"say", "root", ""}, Probe(socket))
	if answer, err := remote.Query(ctx, conn, remote.Script("", remote.Call{"as_root", probe})); err == nil && answer.Has("root", "") && !Listening(answer, socket) {
		return Runtime{}
	}
	if err := withClient(ctx, conn, socket, list, limit); err != nil {
		return Runtime{Err: err}
	}
	return runtime
}

func (c client) list(ctx context.Context, socket string) (Runtime, error) {
	// containerd is asked first, so that a pod that starts meanwhile does not look stranded.
	held, containerdErr := c.listContainerd(ctx)
	runtime, criErr := c.listPods(ctx)
	for _, err := range []error{criErr, containerdErr} {
		if err != nil && !notServed(err) {
			return Runtime{}, err
		}
	}
	if criErr != nil && containerdErr != nil {
		return Runtime{}, errors.New("it serves neither version 1 of the CRI nor containerd's API")
	}
	for _, container := range held {
		switch name := container.namespace + "/" + container.id; {
		case slices.Contains(runtime.ids, name):
		case container.ofPod:
			runtime.Pods, runtime.ids = append(runtime.Pods, Pod{Name: shortName(container.id), sandbox: container.id, Stranded: true}), append(runtime.ids, name)
		default:
			runtime.Others, runtime.ids = append(runtime.Others, name), append(runtime.ids, name)
		}
	}
	for i := range runtime.Pods {
		runtime.Pods[i].Socket, runtime.Pods[i].inContainerd = socket, containerdErr == nil
	}
	return runtime, nil
}

func (c client) listPods(ctx context.Context) (runtime Runtime, err error) {
	sandboxes, err := c.ListPodSandbox(ctx, &runtimeapi.ListPodSandboxRequest{})
	if err != nil {
		return Runtime{}, err
	}
	containers, err := c.ListContainers(ctx, &runtimeapi.ListContainersRequest{})
	if err != nil {
		return Runtime{}, err
	}
	for _, sandbox := range sandboxes.GetItems() {
		pod := Pod{Name: sandbox.GetMetadata().GetNamespace() + "/" + sandbox.GetMetadata().GetName(), sandbox: sandbox.GetId()}
		for _, container := range containers.GetContainers() {
			if container.GetPodSandboxId() == pod.sandbox {
				pod.containers, runtime.ids = append(pod.containers, container.GetId()), append(runtime.ids, podNamespace+"/"+container.GetId())
			}
		}
		runtime.Pods, runtime.ids = append(runtime.Pods, pod), append(runtime.ids, pod.ID())
	}
	runtime.ImageStore, err = c.imageStore(ctx)
	return runtime, err
}

func (c client) imageStore(ctx context.Context) (string, error) {
	service := runtimeapi.NewImageServiceClient(c.grpc)
	images, err := service.ListImages(ctx, &runtimeapi.ListImagesRequest{})
	if len(images.GetImages()) == 0 {
		return "", err
	}
	info, err := service.ImageFsInfo(ctx, &runtimeapi.ImageFsInfoRequest{})
	if len(info.GetImageFilesystems()) == 0 {
		return "", err
	}
	// Both containerd and CRI-O name a folder just below their root.
	return path.Dir(info.GetImageFilesystems()[0].GetFsId().GetMountpoint()), nil
}
