package kube

import (
	"context"
	"regexp"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

const (
	rootCAName       = "kube-root-ca.crt"
	rancherNamespace = "cattle-system"
	rancherName      = "rancher"
)

// Inspect gathers what preflight needs to know, and changes nothing. With
// toDrain it also checks the rights and says what a drain would do. Along with
// an error it returns the facts that it did gather.
func (c *Client) Inspect(ctx context.Context, toDrain bool) (facts.Kubernetes, error) {
	found := facts.Kubernetes{Endpoint: c.endpoint}
	var uidErr error
	// One request goes ahead alone, so that a dead server costs one short timeout.
	if found.UID, uidErr = c.UID(ctx); uidErr != nil && !fault.Is(uidErr, spec.CodeKubernetesDenied) {
		return found, uidErr
	}

	var rightsErr, nodesErr, caErr, rancherErr, podsErr error
	var podNotes []string
	var wg sync.WaitGroup
	wg.Go(func() { found.Members, nodesErr = c.members(ctx) })
	wg.Go(func() { found.CAs, caErr = c.rootCAs(ctx) })
	wg.Go(func() { found.RunsRancher, rancherErr = c.runsRancher(ctx) })
	if toDrain {
		wg.Go(func() { rightsErr = c.checkRights(ctx, drainRights) })
		found.Controllers = &facts.Controllers{}
		wg.Go(func() {
			found.Pods, podNotes, podsErr = c.previewDrain(ctx, nil, (*controllers)(found.Controllers).add)
		})
	}
	wg.Wait()

	if toDrain {
		found.Notes = append(notReadyNotes(found.Members), podNotes...)
	}
	if ctx.Err() != nil {
		return found, ctx.Err()
	}
	return found, oneOfEachCode(rightsErr, uidErr, nodesErr, caErr, rancherErr, podsErr)
}

// InspectLeaving proves the rights that removing the nodes needs, and says what their drain would do
// and which volumes would go with them.
func (c *Client) InspectLeaving(ctx context.Context, nodes []facts.Member, toDrain, toDelete bool) (found facts.Leaving, err error) {
	var rights []right
	var podsErr error
	if toDrain {
		rights = slices.Concat(drainRights, detachRights)
		found.Pods, found.Notes, podsErr = c.previewDrain(ctx, names(nodes))
		found.Notes = append(notReadyNotes(nodes), found.Notes...)
	}
	if toDelete {
		rights = append(rights, deleteRights...)
	}
	found.Volumes, err = c.volumesLostWith(ctx, names(nodes))
	return found, oneOfEachCode(c.checkRights(ctx, slices.Concat(rights, localVolumeRights)), podsErr, err)
}

// rootCAs returns nothing before Kubernetes 1.20, which did not publish its CA.
func (c *Client) rootCAs(ctx context.Context) (facts.CAs, error) {
	published, err := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, rootCAName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, c.problem(ctx, "read the cluster's CA", err)
	}
	return facts.ParseCAs([]byte(published.Data["ca.crt"])), nil
}

// rancherImage matches the server in any registry, and not rancher/rancher-agent.
var rancherImage = regexp.MustCompile(`(^|/)rancher(:[^/]*|@.*)?$`)

// runsRancher looks for the Deployment, which is there even when scaled to
// zero, and for pods, since Helm names the Deployment after the release.
func (c *Client) runsRancher(ctx context.Context) (bool, error) {
	const action = "look for a Rancher server"
	_, err := c.api.AppsV1().Deployments(rancherNamespace).Get(ctx, rancherName, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return err == nil, c.problem(ctx, action, err)
	}
	var found bool
	err = each(ctx, c.api.CoreV1().Pods(rancherNamespace).List, metav1.ListOptions{}, func(pod *corev1.Pod) {
		found = found || slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return rancherImage.MatchString(c.Image) })
	})
	return found, c.problem(ctx, action, err)
}
