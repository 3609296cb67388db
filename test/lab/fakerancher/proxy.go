package fakerancher

import (
	"cmp"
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

// localCA is all that is served of the API server of Rancher's own cluster. Its errors are those of Kubernetes.
func (s *Server) localCA(r *http.Request) answer {
	if status := s.faults.LocalAPI; status != 0 || s.faults.ForbiddenWhenGone {
		status = cmp.Or(status, http.StatusForbidden)
		return answer{status, object{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": status, "message": http.StatusText(status)}}
	}
	return ok(object{
		"kind": "ConfigMap", "apiVersion": "v1",
		"metadata": object{"namespace": r.PathValue("namespace"), "name": "kube-root-ca.crt"},
		"data":     object{"ca.crt": string(s.clusters[0].spec.CA)},
	})
}
