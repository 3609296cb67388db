package kube

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"k8s.io/client-go/rest"
)

// httpClientFor returns a client whose requests end with their context even while a credential plugin runs. client-go
// would wait for ever on one that waits for a login in a browser, and so would the sweep that called it.
func httpClientFor(config *rest.Config) (*http.Client, error) {
	if config.ExecProvider == nil {
		return rest.HTTPClientFor(config)
	}
	config = rest.CopyConfig(config)
	// The plugin's own wrapper goes around this one, so a request comes here once it has credentials.
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if authenticated, ok := r.Context().Value(authenticatedKey{}).(*atomic.Bool); ok {
				authenticated.Store(true)
			}
			return next.RoundTrip(r)
		})
	})
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	withPlugin := client.Transport
	client.Transport = roundTripper(func(r *http.Request) (*http.Response, error) { return roundTripUntilDone(withPlugin, r) })
	return client, nil
}

type authenticatedKey struct{}

// errPluginSilent begins as client-go's own errors about a plugin do.
var errPluginSilent = errors.New("getting credentials: the plugin did not answer in time, and may be waiting for a login")

func roundTripUntilDone(next http.RoundTripper, r *http.Request) (*http.Response, error) {
	var authenticated atomic.Bool
	var response *http.Response
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		response, err = next.RoundTrip(r.WithContext(context.WithValue(r.Context(), authenticatedKey{}, &authenticated))) //nolint:bodyclose // the caller's
	}()
	select {
	case <-done:
	case <-r.Context().Done():
		if !authenticated.Load() {
			return nil, errPluginSilent
		}
		<-done
	}
	return response, err
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
