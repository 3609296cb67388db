package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/workflows"
)

// probeTimeout is shorter than the probes' own in deploy/, so that they get a reason.
const probeTimeout = 3 * time.Second

// monitor serves metrics and probes until the returned function is called. The context ends when the worker begins to stop.
func (d *Daemon) monitor(running context.Context, c client.Client) (stop func(), err error) {
	if d.options.Listen == "" {
		return func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(running, "tcp", d.options.Listen)
	if err != nil {
		return nil, fmt.Errorf("cannot serve metrics and probes: %w; choose another address with --listen", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(d.series, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux := http.NewServeMux()
	// A caller chooses a workflow's type, which is a label, and must not be able to spoil the rest with it.
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}))
	mux.Handle("GET /healthz", probe(func(context.Context) error { return d.options.checkSpecs() }))
	mux.Handle("GET /readyz", probe(func(ctx context.Context) error {
		if running.Err() != nil {
			return errors.New("the worker is stopping")
		}
		// Unlike a health check, this needs the credentials and the namespace to be good.
		if _, err := c.DescribeTaskQueue(ctx, workflows.TaskQueue, enums.TASK_QUEUE_TYPE_WORKFLOW); err != nil {
			return fmt.Errorf("no answer from Temporal: %w", err)
		}
		return d.options.checkSpecs()
	}))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: probeTimeout}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.Log.Error("metrics and probes have stopped", "error", err)
		}
	}()
	d.Log.Info("serving metrics and probes", "url", "http://"+listener.Addr().String())
	return func() { _ = server.Close() }, nil
}

// probe answers 200, or 503 with the reason.
type probe func(context.Context) error

func (check probe) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	if err := check(ctx); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
