package lab

import (
	"context"
	_ "embed"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
)

//go:embed cri.sh
var criScript string

// PodNotes is a folder of the host's that each Pod has at /notes. The network plugin notes each call in its file cni,
// and fails to release a pod while the file cni-fails exists.
const PodNotes = "/srv/notes"

// A CRI is the host's containerd, as a kubelet sees it.
type CRI struct {
	host   *Host
	client runtimeapi.RuntimeServiceClient
}

// A Pod has one container, with no added privileges.
type Pod struct {
	Name        string
	HostNetwork bool
	// OnSIGTERM is what its shell does on that signal.
	OnSIGTERM string
}

// SwapDockerForCRI is SwapDockerForContainerd with the real CRI plugin on. Its network plugin is a stand-in that makes no links.
func (h *Host) SwapDockerForCRI() *CRI {
	h.lab.t.Helper()
	h.Run("docker save -o /run/idle.tar " + idleImage)
	h.SwapDockerForContainerd()
	h.Run(criScript)
	channel, err := grpc.NewClient("unix://"+h.system.Load().path(HostContainerd), grpc.WithTransportCredentials(insecure.NewCredentials()))
	h.must(err)
	h.lab.t.Cleanup(func() { _ = channel.Close() })
	c := &CRI{host: h, client: runtimeapi.NewRuntimeServiceClient(channel)}
	h.must(h.system.Load().init.await("the CRI's image", func() error {
		request := &runtimeapi.PodSandboxConfig{Metadata: &runtimeapi.PodSandboxMetadata{Name: "probe", Namespace: "lab", Uid: "probe"}}
		answer, err := c.client.RunPodSandbox(context.Background(), &runtimeapi.RunPodSandboxRequest{Config: request})
		if err == nil {
			_, err = c.client.RemovePodSandbox(context.Background(), &runtimeapi.RemovePodSandboxRequest{PodSandboxId: answer.GetPodSandboxId()})
		}
		return err
	}))
	h.Run(": >" + PodNotes + "/cni")
	return c
}

// Run starts a pod in the namespace default, and returns once it awaits its signal.
func (c *CRI) Run(pod Pod) {
	c.host.lab.t.Helper()
	ctx, namespaces := context.Background(), &runtimeapi.NamespaceOption{Pid: runtimeapi.NamespaceMode_CONTAINER}
	if pod.HostNetwork {
		namespaces.Network = runtimeapi.NamespaceMode_NODE
	}
	config := &runtimeapi.PodSandboxConfig{
		Metadata: &runtimeapi.PodSandboxMetadata{Name: pod.Name, Namespace: "default", Uid: pod.Name},
		Linux: &runtimeapi.LinuxPodSandboxConfig{
			CgroupParent: "/kubepods/pod" + pod.Name, SecurityContext: &runtimeapi.LinuxSandboxSecurityContext{NamespaceOptions: namespaces},
		},
	}
	sandbox, err := c.client.RunPodSandbox(ctx, &runtimeapi.RunPodSandboxRequest{Config: config})
	c.host.must(err)
	container, err := c.client.CreateContainer(ctx, &runtimeapi.CreateContainerRequest{
		PodSandboxId: sandbox.GetPodSandboxId(), SandboxConfig: config,
		Config: &runtimeapi.ContainerConfig{
			Metadata: &runtimeapi.ContainerMetadata{Name: "main"}, Image: &runtimeapi.ImageSpec{Image: idleImage},
			Command: []string{"/bin/sh", "-c", `trap "$1" TERM; : >/notes/$0.ready; while :; do sleep 999999 & wait; done`, pod.Name, pod.OnSIGTERM},
			Mounts:  []*runtimeapi.Mount{{HostPath: PodNotes, ContainerPath: "/notes"}},
			Linux:   &runtimeapi.LinuxContainerConfig{SecurityContext: &runtimeapi.LinuxContainerSecurityContext{NamespaceOptions: namespaces}},
		},
	})
	c.host.must(err)
	_, err = c.client.StartContainer(ctx, &runtimeapi.StartContainerRequest{ContainerId: container.GetContainerId()})
	c.host.must(err)
	c.host.must(c.host.system.Load().awaitFile(PodNotes + "/" + pod.Name + ".ready"))
}

// Pods returns the sorted names of the sandboxes that the runtime lists, running or not.
func (c *CRI) Pods() []string {
	c.host.lab.t.Helper()
	list, err := c.client.ListPodSandbox(context.Background(), &runtimeapi.ListPodSandboxRequest{}, grpc.WaitForReady(true))
	c.host.must(err)
	return sortedNames(list.GetItems(), func(s *runtimeapi.PodSandbox) string { return s.GetMetadata().GetName() })
}
