package fakerancher

import (
	"net/http"
	"net/http/httputil"

	"k8s.io/client-go/rest"
)

// proxy leads /k8s/clusters/<id>/ to the cluster's API server, for as long as
// the management record exists and the agent is connected.
func (s *Server) proxy(w http.ResponseWriter, r *http.Request) {
	s.settle()
	spec, refusal, refused := s.route(r)
	if refused {
		refusal.write(w)
		return
	}
	if spec.API == nil || spec.AgentConnected != nil && !spec.AgentConnected() {
		answer{http.StatusServiceUnavailable, object{
			"type": "error", "status": http.StatusServiceUnavailable,
			"code": "ClusterUnavailable", "message": "cluster agent disconnected",
		}}.write(w)
		return
	}
	upstream, err := s.reverseProxy(spec.API)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	http.StripPrefix("/k8s/clusters/"+r.PathValue("id"), upstream).ServeHTTP(w, r)
}

func (s *Server) route(r *http.Request) (spec Spec, refusal answer, refused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if refusal, refused := s.authenticate(r); refused {
		return Spec{}, refusal, true
	}
	if s.faults.Forbidden {
		return Spec{}, refuse(http.StatusForbidden), true
	}
	c, refusal := s.find(Management, r.PathValue("id"))
	if c == nil {
		return Spec{}, refusal, true
	}
	return c.spec, answer{}, false
}

func (s *Server) reverseProxy(config *rest.Config) (http.Handler, error) {
	target, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config) // client-go shares connections between equal configs
	return &httputil.ReverseProxy{
		Transport: transport,
		ErrorLog:  s.http.ErrorLog,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Authorization")
		},
	}, err
}
