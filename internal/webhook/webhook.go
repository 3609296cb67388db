// Package webhook posts notifications. The URL is a secret, as
// Slack's is, so no error holds any part of it.
package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/secret"
)

// The variables that name the webhook.
const (
	URLVariable  = "SUNDOWN_WEBHOOK_URL"
	FileVariable = "SUNDOWN_WEBHOOK_URL_FILE"
)

// Hook is where notifications go.
type Hook struct {
	url  string
	http *http.Client
}

// FromEnvironment returns the configured webhook, or nil if there is none. It takes the URL
// out of the environment, which Terraform and hooks inherit, and so can be called only once.
func FromEnvironment() (*Hook, error) {
	address, file := os.Getenv(URLVariable), os.Getenv(FileVariable)
	if err := errors.Join(os.Unsetenv(URLVariable), os.Unsetenv(FileVariable)); err != nil {
		return nil, err
	}
	switch {
	case address != "" && file != "":
		return nil, fmt.Errorf("both %s and %s are set; unset one of them", URLVariable, FileVariable)
	case address != "":
		return parse(address, URLVariable)
	case file == "":
		return nil, nil
	}
	data, err := files.Read(file, files.MaxSmall)
	if err != nil {
		// The path is left out: it may be the URL, put into the wrong variable.
		return nil, fmt.Errorf("cannot read the file in %s: %w", FileVariable, errors.Unwrap(err))
	}
	return parse(string(files.Text(data)), "the file in "+FileVariable)
}

func parse(text, source string) (*Hook, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, fmt.Errorf("%s does not hold a URL; put the webhook's whole https address there, and nothing else", source)
	}
	secret.Remember(strings.TrimSpace(text))
	// The secret part may be printed without the host. A short one is an ordinary word, such as /hook.
	if len(u.RequestURI()) > 16 {
		secret.Remember(u.RequestURI())
	}
	// A redirect would turn the POST into a GET, and hand the URL on as the referrer.
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Hook{url: u.String(), http: &http.Client{Timeout: facts.NotifyTimeout, CheckRedirect: noRedirect}}, nil
}

// Post sends the message once, as JSON.
func (h *Hook) Post(ctx context.Context, message any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url, bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's URL cannot be used")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "sundown")
	response, err := h.http.Do(request)
	if err != nil {
		return errors.New("cannot reach the webhook: " + cause(err))
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return Refusal{response.StatusCode, retryAfter(response.Header.Get("Retry-After"))}
	}
	return nil
}

// Refusal is an answer that does not accept the message.
type Refusal struct {
	status int
	// RetryAfter is how long the webhook wants to be left alone. It is zero if it did not say.
	RetryAfter time.Duration
}

func (r Refusal) Error() string {
	text := fmt.Sprintf("the webhook answered %d %s", r.status, http.StatusText(r.status))
	if r.RetryAfter > 0 {
		text += fmt.Sprintf(", and asked for a wait of %s", r.RetryAfter.Round(time.Second))
	}
	return text
}

// retryAfter reads the header, which has seconds or a date.
func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return max(time.Until(date), 0)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32) // zero for what is no number, and the largest for one that is too large
	return time.Duration(seconds) * time.Second
}

// cause says what went wrong without the message of net/http, which quotes the URL.
func cause(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its name does not resolve"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its certificate is not trusted"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if os.IsTimeout(err) {
		return "no answer in " + facts.NotifyTimeout.String()
	}
	return "the connection ended without an answer"
}
