package kube

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/sundown/sundown/spec"
)

func readRBAC(t *testing.T) (account corev1.ServiceAccount, role rbacv1.ClusterRole, binding rbacv1.ClusterRoleBinding) {
	data, err := os.ReadFile("../../deploy/rbac.yaml")
	require.NoError(t, err)
	documents := strings.Split(string(data), "\n---\n")
	require.Len(t, documents, 3)
	decoder := scheme.Codecs.UniversalDeserializer()
	require.NoError(t, runtime.DecodeInto(decoder, []byte(documents[0]), &account))
	require.NoError(t, runtime.DecodeInto(decoder, []byte(documents[1]), &role))
	require.NoError(t, runtime.DecodeInto(decoder, []byte(documents[2]), &binding))
	return account, role, binding
}

// applyRBAC does what the top of deploy/rbac.yaml says, and returns the service account's credentials.
func (w *world) applyRBAC(t *testing.T) *rest.Config {
	ctx, create := t.Context(), metav1.CreateOptions{}
	account, role, binding := readRBAC(t)
	accounts := w.Client.CoreV1().ServiceAccounts(account.Namespace)
	_, err := accounts.Create(ctx, &account, create)
	require.NoError(t, err)
	_, err = w.Client.RbacV1().ClusterRoles().Create(ctx, &role, create)
	require.NoError(t, err)
	_, err = w.Client.RbacV1().ClusterRoleBindings().Create(ctx, &binding, create)
	require.NoError(t, err)
	token, err := accounts.CreateToken(ctx, account.Name, &authenticationv1.TokenRequest{}, create)
	require.NoError(t, err)

	config := rest.CopyConfig(w.Config)
	config.BearerToken = token.Status.Token
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.NoError(c, mustNew(t, config).checkRights(ctx, drainRights))
	}, time.Minute, 20*time.Millisecond)
	return config
}

func (w *world) clientWith(t *testing.T, user string, rules ...rbacv1.PolicyRule) *Client {
	config, err := Kubeconfig(spec.Kubernetes{Kubeconfig: w.KubeconfigFor(user, rules...)})
	require.NoError(t, err)
	return mustNew(t, config)
}

// Taking away each verb in turn also shows that the file grants none that is not needed.
func inspectNamesMissingRights(t *testing.T, w *world) {
	_, role, _ := readRBAC(t)
	_, err := w.clientWith(t, "nobody").Inspect(t.Context(), true)
	everything := requireProblem(t, err, spec.CodeKubernetesDenied).Message

	for i, rule := range role.Rules {
		for j, verb := range rule.Verbs {
			rules := slices.Clone(role.Rules)
			if rules[i].Verbs = slices.Delete(slices.Clone(rule.Verbs), j, j+1); len(rules[i].Verbs) == 0 {
				rules = slices.Delete(rules, i, i+1)
			}
			missing := verb + " " + rule.Resources[0]
			assert.Contains(t, everything, missing)

			client := w.clientWith(t, fmt.Sprint("user-", i, "-", j), rules...)
			// A new binding takes a moment to come into force.
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				facts, err := client.Inspect(t.Context(), true)
				require.Error(c, err)
				assert.Regexp(c, "^the Kubernetes credentials may not: "+missing+"[^,\n]*$", err.Error())
				assert.Equal(c, missing != "list nodes", len(facts.Members) == 2, "the other facts are still gathered")
			}, time.Minute, 20*time.Millisecond)
		}
	}

	readOnly := w.clientWith(t, "reader", rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list"}})
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := readOnly.Inspect(t.Context(), false)
		assert.NoError(c, err, "without a drain, reading is enough")
	}, time.Minute, 20*time.Millisecond)
}
