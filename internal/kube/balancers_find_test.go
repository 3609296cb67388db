package kube

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAServiceIsKeptIfAnIngressBehindItLeadsToTheAPIServer(t *testing.T) {
	client, address := &Client{server: "api.example.com:443"}, []string{"203.0.113.1"}
	reason := func(host string) string {
		all := client.withFrontends([]balancer{{{kind: "Service", addresses: address}}}, []frontend{{kind: "Ingress", addresses: address, hosts: []string{host}}})
		require.Len(t, all, 1)
		return client.describeBalancer(all[0]).Reason
	}
	assert.Equal(t, "the API server is reached through it", reason("api.example.com"))
	assert.Empty(t, reason("shop.example.com"))
}
