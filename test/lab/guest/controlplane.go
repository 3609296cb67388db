package guest

import (
	"context"
	"fmt"
	"net/netip"
	"os/exec"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/tools"
)

// NewCluster starts a control plane beside the guests, where it runs at the machine's own speed.
// Its certificates, configuration and add-on are kubeadm's, and its programs are plain processes.
func NewCluster(l *lab.Lab, options ClusterOptions) *Cluster {
	c := newCluster(l, options)
	c.t.Helper()
	dir := filepath.Join(l.Dir, c.dir)
	values := config{Node: "control-plane", Endpoint: lab.NewEndpoint(), Certificates: filepath.Join(dir, "pki")}
	local := l.WriteFile(c.dir+"/local.yaml", c.render(values))
	c.kubeadm("init", "phase", "certs", "all", "--config", local)
	c.kubeadm("init", "phase", "kubeconfig", "all", "--config", local, "--kubeconfig-dir", dir)
	c.connect(filepath.Join(dir, "super-admin.conf"))
	c.startControlPlane(dir, values.Endpoint)

	values.Certificates = "" // the guests keep theirs in the usual place
	c.publish(values)
	return c
}

func (c *Cluster) startControlPlane(dir string, endpoint netip.AddrPort) {
	c.t.Helper()
	programs, pki := tools.Need(c.t, c.release.controlPlane), dir+"/pki/"
	start := func(program string, args ...string) lab.Daemon {
		cmd := exec.Command(program, args...)
		cmd.Env = []string{"GOGC=400"}
		return c.lab.StartDaemon(cmd)
	}
	loopback := func() string { return fmt.Sprint("http://127.0.0.1:", lab.NewEndpoint().Port()) }
	etcd, peer := loopback(), loopback()
	start(tools.Need(c.t, tools.Etcd), "--data-dir="+dir+"/etcd", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	apiServer := start(programs+"/kube-apiserver", "--etcd-servers="+etcd, "--watch-cache=false",
		"--bind-address="+endpoint.Addr().String(), "--advertise-address="+endpoint.Addr().String(), fmt.Sprint("--secure-port=", endpoint.Port()),
		"--tls-cert-file="+pki+"apiserver.crt", "--tls-private-key-file="+pki+"apiserver.key", "--client-ca-file="+pki+"ca.crt",
		"--kubelet-client-certificate="+pki+"apiserver-kubelet-client.crt", "--kubelet-client-key="+pki+"apiserver-kubelet-client.key",
		"--kubelet-preferred-address-types=InternalIP", "--authorization-mode=Node,RBAC", "--enable-bootstrap-token-auth", "--allow-privileged",
		"--service-account-issuer=lab", "--service-account-key-file="+pki+"sa.pub", "--service-account-signing-key-file="+pki+"sa.key",
		"--service-cluster-ip-range="+serviceSubnet)
	c.must(await("the API server", apiServer, c.ready))

	start(programs+"/kube-scheduler", "--kubeconfig="+dir+"/scheduler.conf", "--leader-elect=false", "--secure-port=0")
	start(programs+"/kube-controller-manager", "--kubeconfig="+c.Kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--controllers=*,bootstrapsigner", "--kube-api-qps=500", "--kube-api-burst=500", "--node-monitor-grace-period=5m",
		"--service-account-private-key-file="+pki+"sa.key", "--root-ca-file="+pki+"ca.crt",
		"--cluster-signing-cert-file="+pki+"ca.crt", "--cluster-signing-key-file="+pki+"ca.key",
		"--flex-volume-plugin-dir="+dir+"/flex") // it would make the default folder on this machine
}

func (c *Cluster) ready() error {
	return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(context.Background()).Error()
}

// publish runs the phases of kubeadm init that only talk to the API server.
func (c *Cluster) publish(values config) {
	c.t.Helper()
	// Older releases wait for the control plane's Node, to annotate it.
	ctx, nodes := context.Background(), c.Client.CoreV1().Nodes()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: values.Node, Labels: map[string]string{corev1.LabelHostname: values.Node}}}
	_, err := nodes.Create(ctx, node, metav1.CreateOptions{})
	c.must(err)
	flags := []string{"--config", c.lab.WriteFile(c.dir+"/published.yaml", c.render(values)), "--kubeconfig", c.Kubeconfig}
	c.kubeadm(append([]string{"init", "phase", "upload-config", "all"}, flags...)...)
	c.must(nodes.Delete(ctx, node.Name, metav1.DeleteOptions{}))
	c.kubeadm(append([]string{"init", "phase", "bootstrap-token"}, flags...)...)
	c.kubeadm(append([]string{"init", "phase", "addon", "kube-proxy"}, flags...)...)
}
