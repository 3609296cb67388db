package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

const fixRights = "use credentials with the rights in deploy/rbac.yaml, or go on without a drain: --skip drain"

// problem names the cause of a failed request. action is what was tried, as in "list the nodes".
func (c *Client) problem(ctx context.Context, action string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	code, fix, cause := spec.CodeKubernetesUnreachable, "bring the API server back or, if it is gone for good, pass --skip drain", c.cause(err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case apierrors.IsUnauthorized(err), strings.Contains(cause, "remote error: tls:"):
		code, fix = spec.CodeKubernetesDenied, "renew the credentials: they have expired, or are for another cluster"
	case apierrors.IsForbidden(err):
		code, fix = spec.CodeKubernetesDenied, fixRights
	case untrusted:
		code, fix = spec.CodeKubernetesConfig, "check that the kubeconfig's server and certificate-authority belong to this cluster"
	case strings.HasPrefix(cause, "getting credentials:"):
		code, fix = spec.CodeKubernetesConfig, "make the kubeconfig's credential plugin work: kubectl --kubeconfig FILE get nodes"
	case errors.Is(err, context.DeadlineExceeded):
		cause = "no answer in time"
	}
	return spec.Problem{Code: code, Message: fmt.Sprintf("cannot %s at %s: %s", action, c.server, cause), Fix: fix}
}

// cause is err in a few words. A proxy's error page may echo the request, so the token is taken out.
func (c *Client) cause(err error) string {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	text := err.Error()
	if c.token != "" {
		text = strings.ReplaceAll(text, c.token, "[token]")
	}
	return prose.Brief(text)
}

// oneOfEachCode keeps the first problem of each kind, and the first other error: the rest have the same cause.
func oneOfEachCode(errs ...error) error {
	seen := map[spec.Code]bool{}
	return errors.Join(lists.Filter(errs, func(err error) bool {
		problem, _ := errors.AsType[spec.Problem](err)
		if err == nil || seen[problem.Code] {
			return false
		}
		seen[problem.Code] = true
		return true
	})...)
}

// maxNames is how many names a message or a sample has room for.
const maxNames = 3

func few(names []string) string { return prose.Few(names, maxNames) }
