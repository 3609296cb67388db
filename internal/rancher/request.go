package rancher

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"syscall"
	"time"

	"github.com/sundown/sundown/internal/poll"
)

const (
	getAttempts   = 4
	maxAnswerSize = 256 << 20
	maxErrorSize  = 64 << 10
)

// errNotRancher is a successful answer that is not what Rancher's API gives.
var errNotRancher = errors.New("the answer is not that of Rancher's API")

// statusError is an answer other than success.
type statusError struct {
	request string
	status  int
	// fromRancher is false for the answer of something in front of it, such as an ingress.
	fromRancher bool
	message     string
	// redirect is the scheme and host that a redirect leads to.
	redirect string
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("%s answered %d", e.request, e.status)
	if e.message != "" {
		text += ": " + e.message
	}
	return text
}

func (e *statusError) retryable() bool {
	return e.status >= http.StatusInternalServerError || e.status == http.StatusTooManyRequests || e.status == http.StatusConflict
}

// isRancherStatus reports whether err is Rancher's own answer with that status.
func isRancherStatus(err error, status int) bool {
	answer, ok := errors.AsType[*statusError](err)
	return ok && answer.fromRancher && answer.status == status
}

func notFound(err error) bool  { return isRancherStatus(err, http.StatusNotFound) }
func forbidden(err error) bool { return isRancherStatus(err, http.StatusForbidden) }

// send makes one request. Paths are always ours: a link in an answer is never followed.
func (c *Client) send(ctx context.Context, method, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.server.String()+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "sundown")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, c.refusal(response)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxAnswerSize))
}

func (c *Client) refusal(response *http.Response) *statusError {
	var body struct{ Type, Message string }
	_ = json.NewDecoder(io.LimitReader(response.Body, maxErrorSize)).Decode(&body) // a proxy may answer HTML
	refusal := &statusError{
		request:     response.Request.Method + " " + response.Request.URL.Path,
		status:      response.StatusCode,
		fromRancher: body.Type == "error",
		message:     c.quote(body.Message),
	}
	if to, err := response.Location(); err == nil {
		refusal.redirect = c.quote(to.Scheme + "://" + to.Host)
	}
	return refusal
}

// get tries again after a failure that came quickly, but not after a timeout.
func get[T any](ctx context.Context, c *Client, path string) (*T, error) {
	body, err := c.send(ctx, http.MethodGet, path)
	for attempt := 1; attempt < getAttempts && isTransient(err); attempt++ {
		if err := poll.Sleep(ctx, 50*time.Millisecond<<attempt); err != nil {
			return nil, err
		}
		body, err = c.send(ctx, http.MethodGet, path)
	}
	if err != nil {
		return nil, err
	}
	var value T
	if json.Unmarshal(body, &value) != nil {
		return nil, errNotRancher
	}
	return &value, nil
}

func isTransient(err error) bool {
	if answer, ok := errors.AsType[*statusError](err); ok {
		return answer.retryable() && answer.status != http.StatusGatewayTimeout
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
}

// fetch returns nil for a record that answers 404 or, with hidden set, 403.
func fetch[T record](ctx context.Context, c *Client, path string) (found *T, hidden bool, err error) {
	found, err = get[T](ctx, c, path)
	switch {
	case notFound(err) || forbidden(err):
		return nil, forbidden(err), nil
	case err == nil && (*found).key() == "":
		return nil, false, errNotRancher
	}
	return found, false, err
}
