package fakerancher

import "net/http"

const cleanUpFeature = "rke1-custom-node-cleanup"

// SetCleanUp sets the feature flag rke1-custom-node-cleanup, which has no value at first, and is on by default.
func (s *Server) SetCleanUp(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanUp = &on
}

func (s *Server) getCleanUpFeature(*http.Request) answer {
	feature := object{"id": cleanUpFeature, "type": "feature", "value": s.cleanUp, "status": object{"default": true, "dynamic": true, "lockedValue": nil}}
	return ok(feature)
}

// cleanUpOf returns what Rancher does on the hosts of the nodes, if anything. That may be slow, so it is to be called without the lock.
func (s *Server) cleanUpOf(c *Cluster, nodes ...Node) func() {
	cleanUp := c.spec.CleanUp
	if cleanUp == nil || c.spec.Kind != Custom || s.cleanUp != nil && !*s.cleanUp {
		return func() {}
	}
	var names []string
	for _, n := range nodes {
		if n.state != Gone {
			names = append(names, n.Name)
		}
	}
	return func() {
		for _, name := range names {
			cleanUp(name)
		}
	}
}
