package kube

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/spec"
)

// deletions remembers what one attempt at a step has deleted.
type deletions struct {
	client *Client
	step   spec.Step
	uids   map[string]types.UID
}

// once stops at an object that comes back: each round would make and break one more load balancer or machine.
func (d deletions) once(ctx context.Context, kind string, object metav1.Object, remove deleteFunc) error {
	name := kind + " " + fullName(object)
	if uid, ok := d.uids[name]; ok && uid != object.GetUID() {
		return spec.Problem{
			Code:    spec.CodeNotReleased,
			Message: "the " + name + " was made again after it was deleted",
			Fix:     "pause the operator or GitOps tool that keeps it and run again, or leave it with --skip " + string(d.step),
		}
	}
	if d.uids[name] = object.GetUID(); object.GetDeletionTimestamp() != nil {
		return nil
	}
	return d.client.deleteByUID(ctx, kind, object, remove)
}

func withFinalizers(name string, object metav1.Object) string {
	if len(object.GetFinalizers()) == 0 {
		return name
	}
	return fmt.Sprintf("%s (finalizer %s)", name, few(object.GetFinalizers()))
}
