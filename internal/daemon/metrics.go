package daemon

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.temporal.io/sdk/client"
)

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
