package rancher

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

const checkURL = "set rancher.url to the address at which you open Rancher's dashboard"

// explain turns whatever went wrong into a spec.Problem, or into ctx's error.
func (c *Client) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, explained := errors.AsType[spec.Problem](err); explained {
		return err
	}
	if answer, ok := errors.AsType[*statusError](err); ok {
		return c.explainStatus(answer)
	}
	if rejected, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return c.explainCertificate(rejected.Err)
	}
	if errors.Is(err, errNotRancher) || errors.Is(err, http.ErrSchemeMismatch) {
		return misconfigured(fmt.Sprintf("%s does not answer as a Rancher server", c.server), checkURL)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return unreachable(fmt.Sprintf("the name %s was not found", lookup.Name), checkURL)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return unreachable(fmt.Sprintf("cannot reach Rancher at %s: %s", c.server, c.quote(err.Error())),
		"check rancher.url, and that Rancher is up and can be reached from here")
}

func (c *Client) explainStatus(answer *statusError) spec.Problem {
	switch {
	case answer.retryable():
		return unreachable(fmt.Sprintf("the Rancher server is in trouble: %s", answer), "run the same command again once "+c.server.String()+" is healthy")
	case answer.redirect != "":
		return misconfigured(fmt.Sprintf("%s redirects to %s, and the token is not sent on", c.server, answer.redirect),
			"set rancher.url to an address at which Rancher's API answers directly, with no login page in front")
	case answer.status == http.StatusUnauthorized:
		// Rancher gives the same answer for each of these.
		return denied(fmt.Sprintf("the token in %s is wrong, expired, disabled or scoped to one cluster: %s", c.tokenSource, answer), newToken(c.tokenSource))
	case answer.status == http.StatusForbidden:
		return denied(fmt.Sprintf("the token in %s lacks a right: %s", c.tokenSource, answer), useOwner)
	case answer.noSuchType:
		return denied(fmt.Sprintf("the token in %s has no right to a type, or Rancher has not loaded it yet: %s", c.tokenSource, answer),
			useOwner+"; if Rancher has just started, run the same command again")
	case answer.fromRancher:
		return denied(fmt.Sprintf("the Rancher server refused: %s", answer), "fix what Rancher names, then run the same command again")
	default:
		return misconfigured(fmt.Sprintf("%s does not answer as a Rancher server: %s", c.server, answer), checkURL)
	}
}

func (c *Client) explainCertificate(err error) spec.Problem {
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); !unknown {
		return misconfigured(fmt.Sprintf("the certificate of %s is not valid: %s", c.server, c.quote(err.Error())),
			"use in rancher.url a name that the certificate holds, and renew the certificate if it has expired")
	}
	if c.ca != nil {
		return misconfigured(fmt.Sprintf("the certificate of %s is not signed by the CA in rancher.caFile", c.server),
			"put Rancher's setting cacerts in that file, or remove rancher.caFile if a public CA signed the certificate")
	}
	return misconfigured(fmt.Sprintf("the certificate of %s is signed by an unknown CA", c.server),
		"save Rancher's setting cacerts to a file, and name it in rancher.caFile")
}

const useOwner = "use the token of an owner of the cluster, or of an administrator"

func newToken(source string) string {
	return "create an API key with no scope under Account & API Keys in Rancher, and put its bearer token in " + source
}

func misconfigured(message, fix string) spec.Problem {
	return spec.Problem{Code: spec.CodeRancherConfig, Message: message, Fix: fix}
}

func unreachable(message, fix string) spec.Problem {
	return spec.Problem{Code: spec.CodeRancherUnreachable, Message: message, Fix: fix}
}

func denied(message, fix string) spec.Problem {
	return spec.Problem{Code: spec.CodeRancherDenied, Message: message, Fix: fix}
}

// quote makes the server's text fit for a message: one short line, without the token.
func (c *Client) quote(text string) string {
	_, secret, _ := strings.Cut(c.token, ":")
	return prose.Brief(strings.ReplaceAll(text, secret, "[redacted]"))
}

// messageSuffix returns ": " and Rancher's message, or "" if there is none.
func (c *Client) messageSuffix(message string) string {
	return strings.TrimSuffix(": "+c.quote(message), ": ")
}

// few lists the first few names, and counts the rest.
func few(names []string) string { return prose.Few(names, 5) }
