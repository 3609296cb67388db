package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"

	"github.com/sundown/sundown/test/lab/fakerancher"
)

// ClusterName is what the lab's clusters are called, in Rancher and in their specs.
const ClusterName = "staging"

const clusterAgent = "cattle-cluster-agent"

// Rancher is the stand-in for a Rancher server, managing one cluster.
type Rancher struct {
	*fakerancher.Server
	Cluster *fakerancher.Cluster
	CAFile  string
}

// Rancher starts a stand-in that has k as a custom cluster, and runs its agent on the first host.
// The proxy works only while the agent's pod runs. A delete finishes only while the first host, which is the control plane, is up.
func (l *Lab) Rancher(k *Kubernetes) *Rancher {
	l.t.Helper()
	server, err := fakerancher.Start(gateway + ":0")
	l.must(err)
	l.t.Cleanup(func() { l.must(server.Close()) })

	controlPlane := k.Hosts[0]
	k.deployAgent.Do(func() { k.Deployment("cattle-system", clusterAgent, controlPlane) })
	l.must(await("Rancher's agent", func() error {
		if !controlPlane.runsClusterAgent() {
			return errors.New("its container does not run")
		}
		return nil
	}))
	spec := fakerancher.Spec{
		Name: ClusterName, CA: []byte(k.CA.PEM), API: k.Config,
		AgentConnected: controlPlane.runsClusterAgent, HostsAnswer: controlPlane.Up, DropNode: k.DropNode,
	}
	for _, h := range k.Hosts {
		spec.Nodes = append(spec.Nodes, fakerancher.Node{Name: h.Name, Address: h.Address, ControlPlane: h == controlPlane})
	}
	r := &Rancher{
		Server: server, Cluster: server.AddCluster(spec),
		CAFile: l.WriteFile(fmt.Sprintf("rancher-%d.pem", newPort()), string(server.CA)),
	}
	for _, token := range []string{r.Token, r.ScopedToken} {
		l.keepSecret(token[strings.LastIndex(token, ":")+1:]) // before the colon is the token's public name
	}
	l.keepSecret(r.Cluster.RegistrationToken)
	return r
}

func (h *Host) runsClusterAgent() bool {
	running, err := h.docker.ContainerList(context.Background(), container.ListOptions{})
	return err == nil && slices.ContainsFunc(running, isClusterAgent)
}

func isClusterAgent(c container.Summary) bool {
	return strings.HasPrefix(c.Labels[podNameLabel], clusterAgent)
}
