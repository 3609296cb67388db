package kube

import (
	"fmt"
	"maps"
	"os"
	"path"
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

// rbacFile is deploy/rbac.yaml. The first role is a teardown's.
type rbacFile struct {
	account  *corev1.ServiceAccount
	roles    []*rbacv1.ClusterRole
	bindings []*rbacv1.ClusterRoleBinding
}

func readRBAC(t *testing.T) (file rbacFile) {
	data, err := os.ReadFile("../../deploy/rbac.yaml")
	require.NoError(t, err)
	for document := range strings.SplitSeq(string(data), "\n---\n") {
		object, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), []byte(document))
		require.NoError(t, err)
		switch object := object.(type) {
		case *corev1.ServiceAccount:
			file.account = object
		case *rbacv1.ClusterRole:
			file.roles = append(file.roles, object)
		case *rbacv1.ClusterRoleBinding:
			file.bindings = append(file.bindings, object)
		}
	}
	return file
}

var teardownRights = slices.Concat(drainRights, outsideRights, slices.Collect(maps.Values(balancerRights)), karpenterRights, []right{
	{Verb: "list", Group: gatewayGroup, Resource: "gateways"},
	{Verb: "list", Group: karpenterGroup, Resource: "nodepools"}, {Verb: "list", Group: karpenterGroup, Resource: "nodeclaims"},
})

var allRights = slices.Concat(teardownRights, volumeRights, detachRights, deleteRights, endpointRights)

func TestTheRolesGrantWhatIsCheckedAndNoMore(t *testing.T) {
	name := func(r right) string { return r.Verb + " " + path.Join(r.Group, r.Resource, r.Subresource, r.Name) }
	granted, checked := map[string][]string{}, map[string][]string{}
	for _, role := range readRBAC(t).roles {
		for _, rule := range role.Rules {
			for _, verb := range rule.Verbs {
				granted[role.Name] = append(granted[role.Name], verb+" "+path.Join(slices.Concat(rule.APIGroups, rule.Resources, rule.ResourceNames)...))
			}
		}
	}
	for role, rights := range map[string][]right{
		"sundown":                teardownRights,
		"sundown-remove-node":    slices.DeleteFunc(slices.Concat(detachRights, deleteRights, endpointRights), func(r right) bool { return slices.Contains(teardownRights, r) }),
		"sundown-delete-volumes": volumeRights,
	} {
		for _, r := range rights {
			checked[role] = append(checked[role], name(r))
		}
		slices.Sort(checked[role])
		slices.Sort(granted[role])
	}
	assert.Equal(t, checked, granted)
}

// applyRBAC does what the comments in deploy/rbac.yaml say, and returns the service account's credentials.
func (w *world) applyRBAC(t *testing.T) *rest.Config {
	ctx, create, file := t.Context(), metav1.CreateOptions{}, readRBAC(t)
	account := file.account
	accounts := w.Client.CoreV1().ServiceAccounts(account.Namespace)
	_, err := accounts.Create(ctx, account, create)
	require.NoError(t, err)
	for _, role := range file.roles {
		_, err = w.Client.RbacV1().ClusterRoles().Create(ctx, role, create)
		require.NoError(t, err)
	}
	volumes := file.bindings[0].DeepCopy()
	volumes.Name, volumes.RoleRef.Name = "sundown-delete-volumes", "sundown-delete-volumes"
	for _, binding := range append(file.bindings, volumes) {
		_, err = w.Client.RbacV1().ClusterRoleBindings().Create(ctx, binding, create)
		require.NoError(t, err)
	}
	token, err := accounts.CreateToken(ctx, account.Name, &authenticationv1.TokenRequest{}, create)
	require.NoError(t, err)

	config := rest.CopyConfig(w.Config)
	config.BearerToken = token.Status.Token
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.NoError(c, mustNew(t, config).checkRights(ctx, allRights))
	}, time.Minute, 20*time.Millisecond)
	return config
}

func (w *world) clientWith(t *testing.T, user string, rules ...rbacv1.PolicyRule) *Client {
	config, err := Kubeconfig(spec.Kubernetes{Kubeconfig: w.KubeconfigFor(user, rules...)})
	require.NoError(t, err)
	return mustNew(t, config)
}

func inspectNamesMissingRights(t *testing.T, w *world) {
	role := readRBAC(t).roles[0]
	role.Rules = slices.DeleteFunc(role.Rules, func(r rbacv1.PolicyRule) bool {
		return slices.Contains([]string{"services", "ingresses", "gateways", "nodepools", "nodeclaims", "persistentvolumes", "persistentvolumeclaims"}, r.Resources[0])
	})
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
				found, err := client.Inspect(t.Context(), true)
				require.Error(c, err)
				assert.Regexp(c, "^the Kubernetes credentials may not: "+missing+"[^,\n]*$", err.Error())
				assert.Equal(c, missing != "list nodes", len(found.Members) == 2, "the other facts are still gathered")
			}, time.Minute, 20*time.Millisecond)
		}
	}

	readOnly := w.clientWith(t, "reader", rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list"}})
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := readOnly.Inspect(t.Context(), false)
		assert.NoError(c, err, "without a drain, reading is enough")
	}, time.Minute, 20*time.Millisecond)
}
