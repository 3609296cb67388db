package simulated

import (
	"maps"
	"sync"
)

// A RequestKind is a request without what differs from node to node, such as "Docker DELETE /containers".
type RequestKind string

type requestCounter struct {
	mu     sync.Mutex
	counts map[RequestKind]int
}

func (c *requestCounter) add(kind string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[RequestKind(kind)]++
}

// Requests counts what the hosts and the API server have been asked so far.
func (c *Cluster) Requests() map[RequestKind]int {
	c.requests.mu.Lock()
	defer c.requests.mu.Unlock()
	return maps.Clone(c.requests.counts)
}
