package lab

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/test/lab/tools"
)

// The flags here buy a quick start: nothing that a teardown meets is switched off.

const controllers = "deployment,replicaset,daemonset,statefulset,job,disruption,garbagecollector,podgc," +
	"namespace,nodelifecycle,serviceaccount,root-ca-cert-publisher,pv-protection,pvc-protection"

// startEtcd starts one beside the hosts, and returns the API server's flags for it.
func (k *Kubernetes) startEtcd(dataDir string) []string {
	k.lab.t.Helper()
	etcd, peer := fmt.Sprint("http://127.0.0.1:", newPort()), fmt.Sprint("http://127.0.0.1:", newPort())
	k.run(tools.Need(k.lab.t, tools.Etcd), "--data-dir="+dataDir, "--heartbeat-interval=20", "--election-timeout=100",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	return []string{"--etcd-servers=" + etcd}
}

// startEtcdOn starts one in RKE's container on the host, and returns the API server's flags for it.
func (k *Kubernetes) startEtcdOn(h *Host) []string {
	k.lab.t.Helper()
	k.lab.startEtcd(RKEEtcd, k.CA, []*Host{h})
	return []string{"--etcd-servers=https://" + h.Address + ":2379",
		"--etcd-cafile=" + k.path("ca.pem"), "--etcd-certfile=" + k.path("cert.pem"), "--etcd-keyfile=" + k.path("key.pem")}
}

// startAPIServer does not wait, so that hosts can boot meanwhile.
func (k *Kubernetes) startAPIServer(etcdFlags []string) {
	l := k.lab
	l.t.Helper()
	cert, key := l.issue(k.CA, "kube-apiserver")
	keyFile := l.WriteFile(k.file("key.pem"), key)
	k.apiServer = k.run(k.program("kube-apiserver"), append(etcdFlags,
		"--bind-address="+gateway, "--advertise-address="+gateway, fmt.Sprint("--secure-port=", k.port),
		"--tls-cert-file="+l.WriteFile(k.file("cert.pem"), cert), "--tls-private-key-file="+keyFile,
		"--client-ca-file="+l.WriteFile(k.file("ca.pem"), k.CA.PEM), "--authorization-mode=RBAC",
		"--token-auth-file="+l.WriteFile(k.file("tokens.csv"), k.Config.BearerToken+",admin,admin,system:masters\n"),
		"--service-account-issuer="+k.address(), "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile,
		"--service-cluster-ip-range=198.19.0.0/24", "--endpoint-reconciler-type=none",
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
		"--enable-priority-and-fairness=false", "--watch-cache=false", "--profiling=false")...)
}

func (k *Kubernetes) awaitAPIServer() {
	k.lab.t.Helper()
	ctx := context.Background()
	k.lab.must(k.apiServer.await("the API server", func() error {
		if err := k.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		_, err := k.Client.CoreV1().Namespaces().Get(ctx, corev1.NamespaceNodeLease, metav1.GetOptions{})
		return err
	}))
}

// startControllers returns when the cluster's CA is published.
func (k *Kubernetes) startControllers() {
	k.lab.t.Helper()
	common := []string{"--kubeconfig=" + k.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500"}
	k.run(k.program("kube-scheduler"), common...)
	manager := k.run(k.program("kube-controller-manager"), append(common, "--controllers="+controllers, "--root-ca-file="+k.path("ca.pem"))...)
	for _, namespace := range []string{metav1.NamespaceSystem, metav1.NamespacePublic, metav1.NamespaceDefault} {
		k.lab.must(manager.await("kube-root-ca.crt in "+namespace, func() error {
			_, err := k.Client.CoreV1().ConfigMaps(namespace).Get(context.Background(), "kube-root-ca.crt", metav1.GetOptions{})
			return err
		}))
	}
}

func (k *Kubernetes) run(program string, args ...string) *process {
	k.lab.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"GOGC=400"}
	cmd.SysProcAttr = ownSession()
	p, err := startProcess(cmd, k.path(filepath.Base(program)+".log"))
	k.lab.must(err)
	k.lab.t.Cleanup(p.kill)
	return p
}

func (k *Kubernetes) program(name string) string {
	k.lab.t.Helper()
	bundle := tools.Kubernetes123
	if k.version == Kubernetes134 {
		bundle = tools.Kubernetes134
	}
	return filepath.Join(tools.Need(k.lab.t, bundle), name)
}

func (k *Kubernetes) path(name string) string { return filepath.Join(k.lab.Dir, k.file(name)) }
