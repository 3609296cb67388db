package guest

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"net/netip"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/tools"
)

// A ProxyMode is the way in which kube-proxy serves Services.
type ProxyMode string

// The modes of kube-proxy.
const (
	IPTables ProxyMode = "iptables"
	IPVS     ProxyMode = "ipvs"
	NFTables ProxyMode = "nftables"
)

// A Release is a version of Kubernetes that the guests have.
type Release struct {
	version            string
	controlPlane, node tools.Tool
}

// The releases. A package that uses Old must Unpack its Tools.
var (
	Current = Release{tools.GuestKubernetes, tools.Kubernetes134, tools.Node134}
	Old     = Release{tools.GuestOldKubernetes, tools.Kubernetes131, tools.Node131}
)

// Tools lists the release's programs.
func (r Release) Tools() []tools.Tool { return []tools.Tool{r.controlPlane, r.node} }

// ClusterOptions are all optional.
type ClusterOptions struct {
	Release   *Release  // default: Current
	ProxyMode ProxyMode // default: IPTables
}

// A Cluster is one that the real kubeadm has set up, with kube-proxy and without DNS.
type Cluster struct {
	Kubeconfig string // an administrator's
	Client     kubernetes.Interface

	lab       *lab.Lab
	t         lab.T
	release   Release
	proxyMode ProxyMode
	dir       string // relative to the lab's
}

const serviceSubnet = "198.19.128.0/20"

var clustersMade, nodesJoined atomic.Int32

func newCluster(l *lab.Lab, options ClusterOptions) *Cluster {
	return &Cluster{
		lab: l, t: l.T(), release: *cmp.Or(options.Release, &Current), proxyMode: cmp.Or(options.ProxyMode, IPTables),
		dir: fmt.Sprint("kubeadm-", clustersMade.Add(1)),
	}
}

// Join makes the guest a Ready worker on which kube-proxy runs. None of kubeadm's checks is turned off.
func (c *Cluster) Join(g *Guest) {
	c.t.Helper()
	join := c.kubeadm("token", "create", "--print-join-command", "--kubeconfig", c.Kubeconfig)
	g.Run(c.prepareNode() + join)
	c.awaitNode(g)
}

// prepareNode gives each node a subnet of its own, so that a bridge left by an earlier cluster breaks its pods.
func (c *Cluster) prepareNode() string {
	return fmt.Sprintf(`systemctl --quiet enable --no-reload kubelet
mkdir -p /etc/cni/net.d
echo '{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isGateway": true, "ipMasq": true,
   "ipam": {"type": "host-local", "subnet": "198.19.%d.0/24", "routes": [{"dst": "0.0.0.0/0"}]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}' >/etc/cni/net.d/10-bridge.conflist
`, nodesJoined.Add(1))
}

// Install puts that release's kubelet and kubeadm in place of the present ones.
func (g *Guest) Install(r Release) {
	g.t.Helper()
	g.Run("cp --link --force /usr/lib/kubernetes/v" + r.version + "/* /usr/bin/")
}

func (c *Cluster) awaitNode(g *Guest) {
	c.t.Helper()
	c.awaitOn(g, "the Node", func() error {
		node, err := c.Client.CoreV1().Nodes().Get(context.Background(), g.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, condition := range node.Status.Conditions {
			if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
				return nil
			}
		}
		return fmt.Errorf("it is not Ready: %v", node.Status.Conditions)
	})
}

// awaitOn waits for something that the guest's kubelet is to bring about.
func (c *Cluster) awaitOn(g *Guest, what string, check func() error) {
	c.t.Helper()
	if err := await(what, g.qemu, check); err != nil {
		journal, _ := g.run("journalctl --lines 40 --unit kubelet --unit containerd", nil) // only to explain the failure
		g.must(fmt.Errorf("%w\n%s", err, journal))
	}
}

//go:embed kubeadm.yaml.tmpl
var configTemplate string

// A config is what varies in kubeadm's configuration.
type config struct {
	Node                  string
	Endpoint              netip.AddrPort
	Certificates, Patches string // folders
	Version, Services     string
	ProxyMode             ProxyMode
}

func (c *Cluster) render(values config) string {
	c.t.Helper()
	values.Version, values.Services, values.ProxyMode = c.release.version, serviceSubnet, c.proxyMode
	var text strings.Builder
	c.must(template.Must(template.New("").Parse(configTemplate)).Execute(&text, values))
	return text.String()
}

// kubeadm runs it on this machine, which is safe only for what writes to a given folder or to the API server.
func (c *Cluster) kubeadm(args ...string) string {
	c.t.Helper()
	cmd := exec.Command(filepath.Join(tools.Need(c.t, c.release.node), "kubeadm"), args...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = []string{}, &stderr
	out, err := cmd.Output()
	if err != nil {
		c.must(fmt.Errorf("kubeadm %s: %w\n%s", strings.Join(args, " "), err, &stderr))
	}
	return string(out)
}

func (c *Cluster) connect(kubeconfig string) {
	c.t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	c.must(err)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	c.Kubeconfig = kubeconfig
	c.Client, err = kubernetes.NewForConfig(config)
	c.must(err)
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("lab: %v", err)
	}
}
