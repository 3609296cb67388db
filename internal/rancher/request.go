package rancher

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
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
	// noSuchType is the v1 API's 404 for a type that the token has no right to, or that Rancher has not loaded yet.
	noSuchType bool
	message    string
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

func noSuchType(err error) bool {
	answer, ok := errors.AsType[*statusError](err)
	return ok && answer.noSuchType
}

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
	empty := errors.Is(json.NewDecoder(io.LimitReader(response.Body, maxErrorSize)).Decode(&body), io.EOF) // a proxy may answer HTML
	// That answer has no body, so only a header tells it from an ingress's.
	noSuchType := empty && response.StatusCode == http.StatusNotFound && response.Header.Get("X-Api-Cattle-Auth") != "" &&
		strings.HasPrefix(response.Request.URL.Path, "/v1/")
	refusal := &statusError{
		request:     response.Request.Method + " " + response.Request.URL.Path,
		status:      response.StatusCode,
		fromRancher: body.Type == "error" || noSuchType,
		noSuchType:  noSuchType,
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

// fetch returns nil for a record that answers 404 or, with hidden set, 403. That its whole type is unknown says
// nothing of the record, and stays an error.
func fetch[T record](ctx context.Context, c *Client, path string) (found *T, hidden bool, err error) {
	found, err = get[T](ctx, c, path)
	switch {
	case notFound(err) && !noSuchType(err) || forbidden(err):
		return nil, forbidden(err), nil
	case err == nil && (*found).key() == "":
		return nil, false, errNotRancher
	}
	return found, false, err
}

const (
	pageSize = 200
	maxPages = 1000
)

// list reads every page, and holds on only to the items to keep. The filter merely saves
// work, since Rancher silently ignores one that it does not know.
func list[T record](ctx context.Context, c *Client, path string, filter url.Values, keep func(T) bool) ([]T, error) {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	maps.Copy(query, filter)
	var items []T
	seen := map[string]bool{} // a list starts over when the item that marks its next page is deleted
	for range maxPages {
		page, err := get[page[T]](ctx, c, path+"?"+query.Encode())
		if err != nil {
			return nil, err
		}
		if page.Type != "collection" {
			return nil, errNotRancher
		}
		for _, item := range page.Data {
			if keep(item) && !seen[item.key()] {
				seen[item.key()] = true
				items = append(items, item)
			}
		}
		cursor, err := page.cursor()
		if cursor == nil {
			return items, err
		}
		maps.Copy(query, cursor)
	}
	return nil, fmt.Errorf("the list %s has more than %d pages", path, maxPages)
}

func every[T record](T) bool { return true }

// page is part of a list, in either API.
type page[T any] struct {
	Type       string
	Data       []T
	Continue   string
	Pagination struct{ Next string }
}

// cursor returns the query parameters that fetch the next page, if there is one.
func (p *page[T]) cursor() (url.Values, error) {
	if p.Continue != "" {
		return url.Values{"continue": {p.Continue}}, nil
	}
	if p.Pagination.Next == "" {
		return nil, nil
	}
	next, err := url.Parse(p.Pagination.Next)
	if err != nil {
		return nil, errNotRancher
	}
	return url.Values{"marker": {next.Query().Get("marker")}}, nil
}
