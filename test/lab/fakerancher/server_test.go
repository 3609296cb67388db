package fakerancher_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/sundown/sundown/test/lab/fakerancher"
)

func start(t *testing.T) *fakerancher.Server {
	server, err := fakerancher.Start("127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return server
}

// apiServer answers every request with its path and credentials.
func apiServer(t *testing.T) *rest.Config {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"path":%q,"as":%q}`, r.URL.Path, r.Header.Get("Authorization"))
	}))
	t.Cleanup(api.Close)
	return &rest.Config{Host: api.URL, BearerToken: "agent"}
}

func get(t *testing.T, server *fakerancher.Server, path string) (int, string) {
	client, err := rest.HTTPClientFor(&rest.Config{BearerToken: server.Token, TLSClientConfig: rest.TLSClientConfig{CAData: server.CA}})
	require.NoError(t, err)
	response, err := client.Get(server.URL + path)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(body)
}

func TestTheProxyNeedsTheAgentAndDiesWithTheCluster(t *testing.T) {
	server := start(t)
	var connected atomic.Bool
	cluster := server.AddCluster(fakerancher.Spec{Name: "a", API: apiServer(t), AgentConnected: connected.Load})
	nodes := "/k8s/clusters/" + cluster.ID + "/api/v1/nodes"

	status, _ := get(t, server, nodes)
	assert.Equal(t, http.StatusServiceUnavailable, status)

	connected.Store(true)
	_, body := get(t, server, nodes)
	assert.JSONEq(t, `{"path":"/api/v1/nodes","as":"Bearer agent"}`, body)

	cluster.Remove()
	status, _ = get(t, server, nodes)
	assert.Equal(t, http.StatusNotFound, status)
}

func TestADeleteFinishesOnlyWhileTheHostsAnswer(t *testing.T) {
	var answering atomic.Bool
	cluster := start(t).AddCluster(fakerancher.Spec{Name: "a", HostsAnswer: answering.Load})
	cluster.Remove()
	assert.Equal(t, fakerancher.Removing, cluster.State())
	answering.Store(true)
	assert.False(t, cluster.Exists())
}

func TestAMisspeltFilterIsIgnored(t *testing.T) {
	server := start(t)
	a := server.AddCluster(fakerancher.Spec{Name: "a"})
	server.AddCluster(fakerancher.Spec{Name: "b", Nodes: []fakerancher.Node{{Name: "node-of-b"}}})
	_, filtered := get(t, server, "/v3/nodes?clusterId="+a.ID)
	assert.NotContains(t, filtered, "node-of-b")
	_, unfiltered := get(t, server, "/v3/nodes?clusterid="+a.ID)
	assert.Contains(t, unfiltered, "node-of-b")
}
