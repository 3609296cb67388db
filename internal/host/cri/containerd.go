package cri

import (
	"cmp"
	"context"
	"syscall"

	containersapi "github.com/containerd/containerd/api/services/containers/v1"
	leasesapi "github.com/containerd/containerd/api/services/leases/v1"
	namespacesapi "github.com/containerd/containerd/api/services/namespaces/v1"
	sandboxapi "github.com/containerd/containerd/api/services/sandbox/v1"
	tasksapi "github.com/containerd/containerd/api/services/tasks/v1"
	"google.golang.org/grpc/metadata"
)

const (
	podNamespace = "k8s.io"
	// Docker's containers are listed and removed through Docker.
	dockerNamespace = "moby"
	// podLabel is on each container that containerd's CRI plugin made.
	podLabel = "io.cri-containerd.kind"

	// HostSocket is that of containerd.service.
	HostSocket = "/run/containerd/containerd.sock"
)

type containerdContainer struct {
	namespace, id string
	ofPod         bool
}

func inNamespace(ctx context.Context, namespace string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "containerd-namespace", namespace)
}

// listContainerd also finds the containers that the CRI cannot see, which are other people's.
func (c client) listContainerd(ctx context.Context) (all []containerdContainer, err error) {
	namespaces, err := namespacesapi.NewNamespacesClient(c.grpc).List(ctx, &namespacesapi.ListNamespacesRequest{})
	if err != nil {
		return nil, err
	}
	for _, namespace := range namespaces.GetNamespaces() {
		name := namespace.GetName()
		if name == dockerNamespace {
			continue
		}
		list, err := containersapi.NewContainersClient(c.grpc).List(inNamespace(ctx, name), &containersapi.ListContainersRequest{})
		if err != nil {
			return nil, err
		}
		for _, container := range list.GetContainers() {
			all = append(all, containerdContainer{name, container.GetID(), name == podNamespace && container.GetLabels()[podLabel] != ""})
		}
	}
	return all, nil
}

// deleteFromContainerd removes a pod without the CRI, and so without its network plugin.
func (c client) deleteFromContainerd(ctx context.Context, pod Pod) error {
	ctx, cancel := context.WithTimeout(inNamespace(ctx, podNamespace), Grace+2*c.timeout)
	defer cancel()
	if err := cmp.Or(each(pod.containers, func(id string) error { return c.deleteContainer(ctx, id) })...); err != nil {
		return err
	}
	// containerd 2 also keeps a lease and a record for each sandbox.
	_, leaseErr := leasesapi.NewLeasesClient(c.grpc).Delete(ctx, &leasesapi.DeleteRequest{ID: pod.sandbox})
	_, recordErr := sandboxapi.NewStoreClient(c.grpc).Delete(ctx, &sandboxapi.StoreDeleteRequest{SandboxID: pod.sandbox})
	if notServed(recordErr) {
		recordErr = nil
	}
	return cmp.Or(unlessGone(leaseErr), unlessGone(recordErr), c.deleteContainer(ctx, pod.sandbox))
}

func (c client) deleteContainer(ctx context.Context, id string) error {
	tasks := tasksapi.NewTasksClient(c.grpc)
	// A signal fails if the task has ended. Whether it has is for Delete to say.
	signal := func(ctx context.Context, request *tasksapi.KillRequest) {
		if _, err := tasks.Kill(ctx, request); err == nil {
			_, _ = tasks.Wait(ctx, &tasksapi.WaitRequest{ContainerID: id})
		}
	}
	graceful, cancel := context.WithTimeout(ctx, Grace)
	defer cancel()
	signal(graceful, &tasksapi.KillRequest{ContainerID: id, Signal: uint32(syscall.SIGTERM)})
	signal(ctx, &tasksapi.KillRequest{ContainerID: id, Signal: uint32(syscall.SIGKILL), All: true})
	if _, err := tasks.Delete(ctx, &tasksapi.DeleteTaskRequest{ContainerID: id}); unlessGone(err) != nil {
		return err
	}
	_, err := containersapi.NewContainersClient(c.grpc).Delete(ctx, &containersapi.DeleteContainerRequest{ID: id})
	return unlessGone(err)
}
