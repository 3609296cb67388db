package simulated

import (
	"encoding/json"
	"net/http"
	"path"
	"strings"

	"github.com/docker/docker/api/types"
	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/api/types/volume"
)

const apiVersion = "1.41"

func (h *Host) serveDocker(w http.ResponseWriter, r *http.Request) {
	resource, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/v"+apiVersion), "/"), "/")
	h.requests.add("Docker " + r.Method + " /" + resource)
	h.mu.Lock()
	defer h.mu.Unlock()
	w.Header().Set("Api-Version", apiVersion)
	id := path.Base(r.URL.Path)
	_, exists := h.containers[id]
	switch {
	case id == "_ping":
	case id == "info":
		reply(w, http.StatusOK, system.Info{Name: h.Name})
	case id == "volumes":
		reply(w, http.StatusOK, volume.ListResponse{})
	case strings.HasSuffix(r.URL.Path, "/containers/json"):
		list := make([]containers.Summary, 0, len(h.containers))
		for id, c := range h.containers {
			list = append(list, containers.Summary{ID: id, Names: []string{"/" + c.name}, Labels: c.labels, State: containers.StateRunning})
		}
		reply(w, http.StatusOK, list)
	case r.Method == http.MethodDelete && (h.ReadOnly.Load() || exists && h.Stuck.Load()):
		reply(w, http.StatusForbidden, types.ErrorResponse{Message: "authorization denied by plugin"})
	case r.Method != http.MethodDelete || !exists:
		reply(w, http.StatusNotFound, types.ErrorResponse{Message: "No such container: " + id})
	default:
		delete(h.containers, id)
		w.WriteHeader(http.StatusNoContent)
	}
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have left
}
