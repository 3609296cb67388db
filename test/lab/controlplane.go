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

func (k *Kubernetes) startAPIServer(adminToken string) {
	l := k.lab
	l.t.Helper()
	etcd, peer := fmt.Sprint("http://127.0.0.1:", newPort()), fmt.Sprint("http://127.0.0.1:", newPort())
	k.run(tools.Need(l.t, tools.Etcd), "--data-dir="+k.path("etcd"), "--heartbeat-interval=20", "--election-timeout=100",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	cert, key := l.issue(k.CA, "kube-apiserver")
	keyFile := l.WriteFile(k.file("key.pem"), key)
	k.apiServer = k.run(k.program("kube-apiserver"), "--etcd-servers="+etcd,
		"--bind-address="+gateway, "--advertise-address="+gateway, fmt.Sprint("--secure-port=", k.port),
		"--tls-cert-file="+l.WriteFile(k.file("cert.pem"), cert), "--tls-private-key-file="+keyFile,
		"--client-ca-file="+l.WriteFile(k.file("ca.pem"), k.CA.PEM), "--authorization-mode=RBAC",
		"--token-auth-file="+l.WriteFile(k.file("tokens.csv"), adminToken+",admin,admin,system:masters\n"),
		"--service-account-issuer="+k.address(), "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile,
		"--service-cluster-ip-range=198.19.0.0/24", "--endpoint-reconciler-type=none",
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
		"--enable-priority-and-fairness=false", "--watch-cache=false", "--profiling=false")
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
