package fakerancher

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// object is a JSON object. The wire format is spelt out by hand, so that a
// mistake in a client's types is not mirrored here.
type object = map[string]any

// answer is a status with a body: text if it is a string, else JSON.
type answer struct {
	status int
	body   any
}

// endpoint answers a request while the server's lock is held.
type endpoint func(*http.Request) answer

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ping", func(w http.ResponseWriter, _ *http.Request) { ok("pong").write(w) })
	mux.HandleFunc("/k8s/clusters/{id}/", s.proxy)
	mux.Handle("/", s.serve("/v3", func(*http.Request) answer { return refuse(http.StatusNotFound) }))
	mux.Handle("GET /k8s/clusters/local/api/v1/namespaces/{namespace}/configmaps/kube-root-ca.crt", s.serve("/v1", s.localCA))
	for pattern, e := range s.v3() {
		mux.Handle(pattern, s.serve("/v3", e))
	}
	// The provider reaches the v1 API through the proxy of the local cluster.
	for _, root := range []string{"/v1", "/k8s/clusters/local/v1"} {
		for pattern, e := range s.v1(root) {
			mux.Handle(pattern, s.serve(root, s.whenTypesAreKnown(e)))
		}
	}
	return mux
}

func (s *Server) serve(root string, e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.settle()
		s.mu.Lock()
		defer s.mu.Unlock()
		// What fails in front of Rancher has none of its headers, and an unknown type never reaches the writer that adds the second.
		if len(s.failures) == 0 || !s.failures[0].HTML {
			_, refused := s.authenticate(r)
			w.Header().Set("X-Api-Cattle-Auth", strconv.FormatBool(!refused))
		}
		reply := s.dispatch(r, e)
		if _, isText := reply.body.(string); !isText {
			w.Header().Set("X-Api-Schemas", s.URL+root+"/schemas")
		}
		reply.write(w)
	}
}

func (s *Server) dispatch(r *http.Request, e endpoint) answer {
	if len(s.failures) > 0 {
		failure := s.failures[0]
		s.failures = s.failures[1:]
		return failure.answer()
	}
	if refusal, refused := s.authenticate(r); refused {
		return refusal
	}
	if r.Method != http.MethodGet {
		s.writes = append(s.writes, r.Method+" "+r.URL.RequestURI())
	}
	if s.faults.Forbidden {
		return refuse(http.StatusForbidden)
	}
	return e(r)
}

func (s *Server) authenticate(r *http.Request) (refusal answer, refused bool) {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if name, secret, basic := r.BasicAuth(); basic {
		token = name + ":" + secret
	}
	// Unlike in every other error, status is a string. Why a token was turned down is never said.
	refusal = answer{http.StatusUnauthorized, object{"type": "error", "status": "401", "message": "Unauthorized 401: must authenticate"}}
	return refusal, token != s.Token || s.faults.Unauthorized
}

// visible returns the clusters whose record the token may list.
func (s *Server) visible(record Record) []*Cluster {
	return slices.DeleteFunc(slices.Clone(s.clusters), func(c *Cluster) bool {
		return !c.has(record) || s.faults.Withdrawn || s.faults.ForbiddenWhenGone && c.spec.Kind == local
	})
}

// find returns the cluster whose record has that id, or else the answer to give.
func (s *Server) find(record Record, id string) (*Cluster, answer) {
	for _, c := range s.visible(record) {
		if !s.faults.ForbiddenByID && (record == Management && c.ID == id || record == Provisioning && c.Provisioning == id) {
			return c, answer{}
		}
	}
	if s.faults.ForbiddenWhenGone || s.faults.ForbiddenByID || s.faults.Withdrawn {
		return nil, refuse(http.StatusForbidden)
	}
	return nil, refuse(http.StatusNotFound)
}

// one serves GET and DELETE for a record. As before Rancher 2.11, nothing stops a DELETE of "local".
func (s *Server) one(record Record, render func(*Cluster) object) endpoint {
	return func(r *http.Request) answer {
		id := r.PathValue("id")
		if namespace := r.PathValue("namespace"); namespace != "" {
			id = namespace + "/" + id
		}
		c, refusal := s.find(record, id)
		if c == nil {
			return refusal
		}
		if r.Method == http.MethodDelete {
			if s.faults.NoRemoveLink {
				return refuse(http.StatusForbidden)
			}
			c.deletes++
			c.removed = cmp.Or(c.removed, time.Now())
		}
		return ok(render(c))
	}
}

func (s *Server) links(c *Cluster, path string) object {
	links := object{"self": s.URL + path}
	if !s.faults.NoRemoveLink && c.spec.Kind != local {
		links["remove"] = links["self"]
	}
	return links
}

// page cuts out the page that begins at the item with id from, or else the first page.
func (s *Server) page(r *http.Request, items []object, from string) (page []object, next string) {
	limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
	limit = cmp.Or(max(limit, 0), 1000)
	limit = min(limit, cmp.Or(s.faults.PageSize, limit))
	items = items[max(0, slices.IndexFunc(items, func(item object) bool { return item["id"] == from })):]
	if len(items) > limit {
		return items[:limit], items[limit]["id"].(string)
	}
	return append([]object{}, items...), ""
}

func (s *Server) schema(id, path string) object {
	return object{
		"id": id, "type": "schema", "links": object{"collection": s.URL + path},
		"resourceMethods":   []string{http.MethodGet, http.MethodDelete},
		"collectionMethods": []string{http.MethodGet, http.MethodPost},
	}
}

func ok(body any) answer { return answer{http.StatusOK, body} }

func always(body object) endpoint { return func(*http.Request) answer { return ok(body) } }

func refuse(status int) answer {
	text := http.StatusText(status)
	return answer{status, object{
		"baseType": "error", "type": "error", "status": status,
		"code": strings.ReplaceAll(text, " ", ""), "message": strings.ToLower(text),
	}}
}

func (a answer) write(w http.ResponseWriter) {
	if text, isText := a.body.(string); isText {
		w.WriteHeader(a.status)
		_, _ = io.WriteString(w, text)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(a.status)
	_ = json.NewEncoder(w).Encode(a.body)
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
