package rancher_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/fakerancher"
)

const largest = 1000

// grow gives the cluster as many nodes as Sundown takes, with a cloud's long names.
func (w *world) grow() {
	w.staging.Update(func(s *fakerancher.Spec) {
		s.Nodes = nil
		for i := range largest {
			s.Nodes = append(s.Nodes, fakerancher.Node{
				Name: fmt.Sprintf("staging-workers-7c9f8d6b5x-%05d", i), ProviderID: fmt.Sprintf("aws:///eu-west-1a/i-%017x", i),
				Address: fmt.Sprintf("2001:db8::%x", i), ExternalAddress: fmt.Sprintf("2001:db8:1::%x", i),
			})
		}
	})
}

// countRecords returns the number of records that Rancher lists from now on, and the most in one answer.
func (w *world) countRecords() (total, most *atomic.Int64) {
	total, most = new(atomic.Int64), new(atomic.Int64)
	proxy := w.proxy()
	proxy.ModifyResponse = func(r *http.Response) error {
		if strings.HasPrefix(r.Request.URL.Path, "/k8s/") {
			return nil
		}
		body, err := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var page struct{ Data []struct{} }
		err = errors.Join(err, json.Unmarshal(body, &page))
		total.Add(int64(len(page.Data)))
		most.Store(max(most.Load(), int64(len(page.Data))))
		return err
	}
	w.answerWith(proxy.ServeHTTP)
	return total, most
}

func TestTheLargestClusterIsReadInPagesAndItsFactsAreSmall(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		w.grow()
		_, most := w.countRecords()
		found, err := w.inspect()
		require.NoError(t, err)
		assert.Len(t, found.Members, largest)
		assert.EqualValues(t, 200, most.Load())

		payload, err := json.Marshal(found)
		require.NoError(t, err)
		t.Log(len(payload)/largest, "bytes a node")
		assert.Less(t, len(payload), 400*largest)
	})
}

func TestDeletingANodeDoesNotListTheOthers(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		w.grow()
		found, err := w.inspect()
		require.NoError(t, err)
		listed, _ := w.countRecords()
		require.NoError(t, w.deleteNode(found.Members[largest-1]))
		assert.Len(t, w.staging.Nodes(), largest-1)
		assert.Zero(t, listed.Load())
	})
}
