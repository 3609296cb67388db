package kube

import (
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// customResource is a kind of object that a cluster has only if its CRD is installed.
type customResource struct {
	group, plural string
	// version is the one that the server has, or empty if it has none.
	version string
}

// discover returns the resource in the first version that the server has. It asks discovery, which is open to all:
// a list would be forbidden to credentials that have no rights to a CRD which is not even there.
func (c *Client) discover(ctx context.Context, group, plural string) (customResource, error) {
	for _, version := range []string{"v1", "v1beta1"} {
		var served metav1.APIResourceList
		err := getJSON(ctx, c.api.CoreV1().RESTClient().Get().AbsPath("/apis", group, version), &served)
		if err != nil && !apierrors.IsNotFound(err) {
			return customResource{}, c.problem(ctx, "look for "+plural+"."+group, err)
		}
		if slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == plural }) {
			return customResource{group, plural, version}, nil
		}
	}
	return customResource{group: group, plural: plural}, nil
}

func (r customResource) served() bool { return r.version != "" }

func getJSON[T any](ctx context.Context, request *rest.Request, into *T) error {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw() // its error is the one above
	return json.Unmarshal(body, into)
}

// listCustom lists a resource in all namespaces, page by page.
func listCustom[T any](ctx context.Context, c *Client, r customResource) (items []T, err error) {
	for next, more := "", r.served(); more; more = next != "" {
		var page struct {
			Metadata metav1.ListMeta `json:"metadata"`
			Items    []T             `json:"items"`
		}
		request := c.api.CoreV1().RESTClient().Get().AbsPath("/apis", r.group, r.version).Resource(r.plural).Param("limit", "500").Param("continue", next)
		if err := getJSON(ctx, request, &page); err != nil {
			return nil, c.problem(ctx, "list the "+r.plural, err)
		}
		items, next = append(items, page.Items...), page.Metadata.Continue
	}
	return items, nil
}

// deleteFunc is a typed client's Delete.
type deleteFunc = func(ctx context.Context, name string, options metav1.DeleteOptions) error

func (c *Client) customDeleter(r customResource, namespace string) deleteFunc {
	return func(ctx context.Context, name string, options metav1.DeleteOptions) error {
		return c.api.CoreV1().RESTClient().Delete().AbsPath("/apis", r.group, r.version).NamespaceIfScoped(namespace, namespace != "").
			Resource(r.plural).Name(name).Body(&options).Do(ctx).Error()
	}
}
