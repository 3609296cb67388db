package chaos_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/sundown/sundown/test/lab/tools"
)

// A cloud is what Terraform's provisioners, the hooks and the webhook talk to.
type cloud struct {
	// url is for this machine, and hostsURL for the lab's hosts.
	url, hostsURL string

	mu sync.Mutex
	// ledger counts what exists, and holds 1 for a hook that has run.
	ledger      map[string]int
	refuseHooks bool
}

func (r *run) startCloud() {
	c := &cloud{ledger: map[string]int{}}
	mux := http.NewServeMux()
	handle := func(path string, seen request, do func(name string) (ok bool)) {
		mux.Handle(path, r.tap(nil, func(*http.Request) request { return seen }, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			c.mu.Lock()
			defer c.mu.Unlock()
			if !do(req.PathValue("name")) {
				w.WriteHeader(http.StatusConflict)
			}
		})))
	}
	nothing := func(string) bool { return true }
	handle("/terraform", request{terraform, false}, nothing)
	handle("/webhook", request{webhook, false}, nothing)
	handle("/create/{name}", request{terraform, true}, func(name string) bool {
		c.ledger[name]++
		return true
	})
	handle("/destroy/{name}", request{terraform, true}, func(name string) bool {
		delete(c.ledger, name)
		r.powerOff(name)
		return true
	})
	handle("/hook/{name}", request{hook, true}, func(name string) bool {
		c.ledger["hook for "+name] = 1
		return !c.refuseHooks
	})
	server := httptest.NewServer(mux)
	r.t.Cleanup(server.Close)
	c.url, c.hostsURL, r.cloud = server.URL, r.ServeToHosts(mux), c
}

func (c *cloud) read() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.ledger)
}

func (c *cloud) setRefuseHooks(refuse bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refuseHooks = refuse
}

// call is a command that asks the cloud for a path.
func (r *run) call(path string) string {
	return fmt.Sprintf("%s/bin/busybox wget -qO- %s/%s", tools.Need(r.t, tools.HostSystem), r.cloud.url, path)
}
