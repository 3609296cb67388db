package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// teardowns are the times of whole commands, and the part of each in which no other system was at work.
type teardowns struct{ Whole, Own sample }

func measureTeardowns(t *testing.T) (all teardowns) {
	for run := range *runs {
		t.Run(fmt.Sprint(run+1), func(t *testing.T) {
			whole, own := tearDown(t)
			all.Whole, all.Own = append(all.Whole, whole), append(all.Own, own)
		})
	}
	return all
}

// tearDown takes apart the cluster of the demo.
func tearDown(t *testing.T) (whole, own time.Duration) {
	c := lab.New(t).Cluster(3, lab.ClusterOptions{KubernetesOptions: lab.KubernetesOptions{Full: true}})
	c.Kubernetes.Deployment("shop", "web", c.Hosts[1:]...)
	c.Hosts[1].Leftovers()
	c.Hosts[2].Bystander()
	left := make(chan []string, len(c.Hosts))
	c.Machines.OnDestroy(func(h *lab.Host) { left <- h.Containers() })
	others := watchOthers(t, c)
	cmd := sundown(freshHome(t), "destroy", "--yes")

	began := time.Now()
	result := operator.NewShell(t, c.Dir, c.Env...).Spawn(cmd).Wait()
	whole = time.Since(began)

	result.Exits(0)
	require.Len(t, left, len(c.Hosts))
	assert.Equal(t, []string{bystander}, slices.Concat(<-left, <-left, <-left))
	assert.False(t, c.Rancher.Cluster.Exists())
	assert.False(t, slices.ContainsFunc(c.Hosts, (*lab.Host).Up))
	assert.Contains(t, c.Machines.Addresses(), "terraform_data.bystander")

	for _, gap := range gaps(span{from: began, to: began.Add(whole)}, others.spans(t)) {
		if own += gap.length(); gap.length() > whole/200 {
			t.Logf("at %.2f s: %3d ms before %s", gap.from.Sub(began).Seconds(), gap.length().Milliseconds(), gap.what)
		}
	}
	t.Logf("%.2f s, of which %.2f s are Sundown's own", whole.Seconds(), own.Seconds())
	return whole, own
}

// A span is a stretch of time, and what happened in it.
type span struct {
	what     string
	from, to time.Time
}

func (s span) length() time.Duration { return s.to.Sub(s.from) }

// gaps returns the parts of the whole that no span covers, each named after the span that ends it.
func gaps(whole span, spans []span) []span {
	spans = slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return s.from.After(whole.to) })
	slices.SortFunc(spans, func(a, b span) int { return a.from.Compare(b.from) })
	var found []span
	covered := whole.from
	for _, s := range append(spans, span{"the end", whole.to, whole.to}) {
		if s.from.After(covered) {
			found = append(found, span{s.what, covered, s.from})
		}
		if s.to.After(covered) {
			covered = s.to
		}
	}
	return found
}

func TestTimeThatSystemsShareCountsOnce(t *testing.T) {
	at := func(what string, from, to int64) span { return span{what, time.Unix(from, 0), time.Unix(to, 0)} }
	spans := []span{at("late", 21, 22), at("b", 8, 9), at("inside a", 3, 4), at("a", 2, 6), at("across a", 5, 7), at("early", -2, 1)}
	assert.Equal(t, []span{at("a", 1, 2), at("b", 7, 8), at("the end", 9, 20)}, gaps(at("whole", 0, 20), spans))
}
