package rancher

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"strconv"
)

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
