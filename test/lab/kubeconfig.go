package lab

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// KubeconfigFor returns the path of a kubeconfig for a user, who is granted the rules across the cluster.
// RBAC takes the user system:serviceaccount:NAMESPACE:NAME for that service account.
func (k *Kubernetes) KubeconfigFor(user string, rules ...rbacv1.PolicyRule) string {
	k.lab.t.Helper()
	ctx, rbac := context.Background(), k.Client.RbacV1()
	role, err := rbac.ClusterRoles().Create(ctx,
		&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{GenerateName: "lab-"}, Rules: rules}, metav1.CreateOptions{})
	k.lab.must(err)
	_, err = rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
	}, metav1.CreateOptions{})
	k.lab.must(err)
	cert, key := k.lab.issue(k.CA, user)
	return k.writeKubeconfig(role.Name, &clientcmdapi.AuthInfo{ClientCertificateData: []byte(cert), ClientKeyData: []byte(key)})
}

func (k *Kubernetes) writeKubeconfig(user string, auth *clientcmdapi.AuthInfo) string {
	k.lab.t.Helper()
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"lab": {Server: k.address(), CertificateAuthorityData: []byte(k.CA.PEM)}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: auth},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: user}},
		CurrentContext: "lab",
	})
	k.lab.must(err)
	return k.lab.WriteFile(k.file(user+".kubeconfig"), string(text))
}
