package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"sync"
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

// series holds what Temporal's SDK and the workflows measure. It is an unchecked
// collector, since the SDK gives one name different labels in different places.
type series struct{ all sync.Map }

func (*series) Describe(chan<- *prometheus.Desc) {}

func (s *series) Collect(out chan<- prometheus.Metric) {
	for _, metric := range s.all.Range {
		out <- metric.(prometheus.Metric)
	}
}

// meter is the SDK's view of the series, under one set of labels.
type meter struct {
	series *series
	labels prometheus.Labels
}

func (m meter) WithTags(tags map[string]string) client.MetricsHandler {
	labels := prometheus.Labels{}
	maps.Copy(labels, m.labels)
	maps.Copy(labels, tags)
	return meter{m.series, labels}
}

func (m meter) Counter(name string) client.MetricsCounter {
	return counter{lookUp(m, name+"_total", func(o prometheus.Opts) prometheus.Counter {
		return prometheus.NewCounter(prometheus.CounterOpts(o))
	})}
}

func (m meter) Gauge(name string) client.MetricsGauge {
	return gauge{lookUp(m, name, func(o prometheus.Opts) prometheus.Gauge {
		return prometheus.NewGauge(prometheus.GaugeOpts(o))
	})}
}

func (m meter) Timer(name string) client.MetricsTimer {
	return timer{lookUp(m, name+"_seconds", func(o prometheus.Opts) prometheus.Histogram {
		// From a call to the server up to a slow destroy: 10 ms to 44 minutes.
		buckets := prometheus.ExponentialBuckets(0.01, 4, 10)
		return prometheus.NewHistogram(prometheus.HistogramOpts{Name: o.Name, Help: o.Help, ConstLabels: o.ConstLabels, Buckets: buckets})
	})}
}

// lookUp returns the series of that name and the meter's labels, creating it on first use.
func lookUp[T prometheus.Metric](m meter, name string, create func(prometheus.Opts) T) T {
	key := fmt.Sprintf("%s%q", name, m.labels) // fmt sorts a map
	metric, ok := m.series.all.Load(key)
	if !ok {
		metric, _ = m.series.all.LoadOrStore(key, create(prometheus.Opts{Name: name, Help: name, ConstLabels: m.labels}))
	}
	return metric.(T)
}

type (
	counter struct{ prometheus.Counter }
	gauge   struct{ prometheus.Gauge }
	timer   struct{ prometheus.Histogram }
)

func (c counter) Inc(n int64)          { c.Add(float64(n)) }
func (g gauge) Update(value float64)   { g.Set(value) }
func (t timer) Record(d time.Duration) { t.Observe(d.Seconds()) }
