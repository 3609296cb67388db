package lab

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
)

// crd takes any fields, and has no status subresource, so that an object can be posted with its status.
const crd = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[3]s.%[1]s
  annotations: {api-approved.kubernetes.io: unapproved}
spec:
  group: %[1]s
  names: {kind: %[2]s, plural: %[3]s}
  scope: %[4]s
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

// Custom installs a CRD of version v1, unless it is there, and returns its client. The scope is Cluster or Namespaced.
func (k *Kubernetes) Custom(group, kind, scope string) dynamic.NamespaceableResourceInterface {
	k.lab.t.Helper()
	ctx, client, plural := context.Background(), dynamic.NewForConfigOrDie(k.Config), strings.ToLower(kind)+"s"
	definitions := client.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	if _, err := definitions.Create(ctx, k.Object(crd, group, kind, plural, scope), metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		k.lab.must(err)
	}
	k.lab.must(await("the CRD of "+kind, func() error {
		served, err := k.Client.Discovery().RESTClient().Get().AbsPath("/apis", group, "v1").DoRaw(ctx)
		if err == nil && !strings.Contains(string(served), `"`+plural+`"`) {
			return fmt.Errorf("discovery has only %s", served)
		}
		return err
	}))
	return client.Resource(schema.GroupVersionResource{Group: group, Version: "v1", Resource: plural})
}

// Object reads an object from YAML, with fmt's verbs in it.
func (k *Kubernetes) Object(format string, args ...any) *unstructured.Unstructured {
	k.lab.t.Helper()
	var object unstructured.Unstructured
	k.lab.must(yaml.Unmarshal(fmt.Appendf(nil, format, args...), &object))
	return &object
}
