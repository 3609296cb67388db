package chaos_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/docker/docker/api/types/container"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// A lane is a cluster of two hosts that serves one run after another, since a new one costs more than a run.
type lane struct {
	*lab.Cluster
	// test is the one that the lab's helpers fail and clean up after: that of the present run.
	test *relay
	// dark holds the hosts whose sshd is stopped, and stopped those whose dockerd is.
	dark, stopped sync.Map
	// applied is the Terraform state with which every run begins.
	applied   string
	karpenter lab.Karpenter
	// hookHost runs the worker's hook. It is no node, so no fault strikes it.
	hookHost *lab.Host
}

type relay struct{ lab.T }

const bystander = "postgres"

func newLane(t *testing.T) *lane {
	test := &relay{t}
	c := lab.New(test).Cluster(2, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	return &lane{Cluster: c, test: test, karpenter: c.Kubernetes.Karpenter(), hookHost: c.Host()}
}

// lend makes the lane the test's, and undoes all that earlier runs did to it.
func (l *lane) lend(t *testing.T) {
	owner := l.test.T
	l.test.T = t
	t.Cleanup(func() { l.test.T = owner })

	l.mend()
	api := l.Kubernetes.Client.CoreV1()
	for _, h := range l.Hosts {
		containers := h.Containers()
		if slices.Contains(containers, "etcd") {
			h.Remove("etcd")
		}
		if !slices.Contains(containers, bystander) {
			h.Start(lab.Container{Name: bystander, Restart: container.RestartPolicyAlways, Binds: []string{"postgres-data:/data"}})
		}
	}
	l.Kubernetes.Rejoin()
	for _, h := range l.Hosts {
		if pod, err := api.Pods(shop).Get(t.Context(), podOn(h), metav1.GetOptions{}); err == nil && pod.DeletionTimestamp == nil {
			continue
		}
		operator.Eventually(t, "the end of the last pod", func() bool { return !slices.Contains(l.Kubernetes.Pods(shop), podOn(h)) })
		l.Kubernetes.Pod(shop, podOn(h), h)
	}
	l.playCloudControllers()
	if _, err := api.Services(shop).Get(t.Context(), "web", metav1.GetOptions{}); err != nil {
		l.Kubernetes.Balancer(shop, "web", "203.0.113.7")
	}
	if len(l.Kubernetes.Claims(shop)) == 0 {
		l.Kubernetes.Volume(shop, "db")
	}
	l.Rancher = l.Lab.Rancher(l.Kubernetes)
	for _, h := range l.Hosts {
		operator.Eventually(t, "the container of "+podOn(h), func() bool { return strings.Contains(fmt.Sprint(h.Running()), podOn(h)) })
	}
}

// shop is the namespace of the workloads.
const shop = "shop"

func podOn(h *lab.Host) string { return "web-" + h.Name }

// playCloudControllers finishes the deletions that a cloud would.
func (l *lane) playCloudControllers() {
	l.Kubernetes.ReleaseBalancer(shop, "web")
	l.Kubernetes.ReclaimVolume(shop, "db")
}

// darken cuts the host off, and leaves its containers to be looked at.
func (l *lane) darken(h *lab.Host) {
	if _, already := l.dark.Swap(h, true); !already {
		h.StopSSHD()
		h.DropSSH()
	}
}

func (l *lane) stopDocker(h *lab.Host) {
	l.stopped.Store(h, true)
	h.StopDocker()
}

// mend undoes darken and stopDocker.
func (l *lane) mend() {
	for _, h := range l.Hosts {
		if _, was := l.dark.LoadAndDelete(h); was {
			h.StartSSHD()
		}
		if _, was := l.stopped.Load(h); was {
			h.StartDocker()
			l.stopped.Delete(h)
		}
	}
}
