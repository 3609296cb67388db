// Package statebackend serves Terraform's http backend on loopback: one state, in memory, with locking.
package statebackend

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

// A Lock is what Terraform says about itself when it locks the state.
type Lock struct {
	ID        string
	Operation string
	Who       string
}

// A Backend holds one state.
type Backend struct {
	server *httptest.Server

	mu     sync.Mutex
	state  []byte
	lock   *Lock
	holder []byte // the lock as it was sent, which is shown to the next who asks
}

// New starts a backend that ends with the test.
func New(t interface{ Cleanup(func()) }) *Backend {
	b := &Backend{}
	b.server = httptest.NewServer(http.HandlerFunc(b.serve))
	t.Cleanup(b.server.Close)
	return b
}

// Block returns the terraform block that makes a configuration use this backend.
func (b *Backend) Block() string {
	return fmt.Sprintf(`terraform {
  backend "http" {
    address        = %[1]q
    lock_address   = %[1]q
    unlock_address = %[1]q
  }
}
`, b.server.URL)
}

// State returns the state as it was last written.
func (b *Backend) State() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state
}

// Locked returns the lock, if the state is locked.
func (b *Backend) Locked() (Lock, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.lock == nil {
		return Lock{}, false
	}
	return *b.lock, true
}

// Lock leaves the state locked, as a killed Terraform does.
func (b *Backend) Lock(lock Lock) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lock = &lock
	b.holder, _ = json.Marshal(lock) // strings always encode
}

// Unlock does what force-unlock does.
func (b *Backend) Unlock() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lock = nil
}

func (b *Backend) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	status, reply := b.answer(r, body)
	w.WriteHeader(status)
	_, _ = w.Write(reply) // the client may have been killed
}

func (b *Backend) answer(r *http.Request, body []byte) (status int, reply []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch r.Method {
	case http.MethodGet:
		if b.state == nil {
			return http.StatusNoContent, nil
		}
		return http.StatusOK, b.state
	case http.MethodPost:
		if b.lock != nil && b.lock.ID != r.URL.Query().Get("ID") {
			return http.StatusLocked, b.holder
		}
		b.state = body
	case "LOCK":
		if b.lock != nil {
			return http.StatusLocked, b.holder
		}
		var lock Lock
		if err := json.Unmarshal(body, &lock); err != nil {
			return http.StatusBadRequest, []byte(err.Error())
		}
		b.lock, b.holder = &lock, body
	case "UNLOCK":
		b.lock = nil
	default:
		return http.StatusMethodNotAllowed, nil
	}
	return http.StatusOK, nil
}
