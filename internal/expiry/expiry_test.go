package expiry_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/expiry"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

var now = time.Date(2027, time.January, 15, 18, 0, 0, 0, time.UTC)

// folder is a spec folder and a Rancher in which the cluster ci has expired.
type folder struct {
	clusters []facts.ListedCluster
	sources  []expiry.Source
}

func cluster(expires ...string) facts.ListedCluster {
	return facts.ListedCluster{Name: "ci", ID: "c-1", UID: "uid-1", Created: now.AddDate(0, 0, -7), Expires: expires}
}

func source(name, cluster string, expires time.Time) expiry.Source {
	return expiry.Source{Name: name, Spec: spec.Spec{Name: name, Rancher: &spec.Rancher{Cluster: cluster}, Expires: spec.Time(expires)}}
}

func byAnnotation() *folder {
	template := source("_template", "template", time.Time{})
	template.Template = true
	return &folder{[]facts.ListedCluster{cluster("2027-01-15 17:00 UTC")}, []expiry.Source{template}}
}

func bySpec() *folder {
	return &folder{[]facts.ListedCluster{cluster()}, []expiry.Source{source("ci", "ci", now.Add(-time.Hour))}}
}

func (f *folder) add(s expiry.Source) { f.sources = append(f.sources, s) }

func (f *folder) sweep() []spec.SweptCluster {
	for i := range f.sources {
		f.sources[i].Clusters = f.clusters
	}
	return expiry.Select(f.sources, now, 24*time.Hour)
}

type change struct {
	want spec.Verdict
	edit func(*folder)
}

// check also makes sure that a teardown's check before its first change agrees with the selection.
func check(t *testing.T, start func() *folder, template string, changes map[string]change) {
	for name, c := range changes {
		t.Run(template+" "+name, func(t *testing.T) {
			f := start()
			c.edit(f)
			swept := f.sweep()
			var got spec.Verdict
			for _, v := range swept {
				if v.Name == "ci" && v.Template == template {
					got = v.Verdict
				}
			}
			assert.Equal(t, c.want, got)
			assert.Equal(t, c.want == spec.VerdictExpired, expiry.CheckExpired(swept, "ci", template, "uid-1") == nil)
		})
	}
}

func TestTheSameRulesHoldWhereverTheExpiryIsWritten(t *testing.T) {
	changes := map[string]change{
		"expired":              {spec.VerdictExpired, func(*folder) {}},
		"protected in Rancher": {spec.VerdictProtected, func(f *folder) { f.clusters[0].Protected = true }},
		"protected by file":    {spec.VerdictProtected, func(f *folder) { f.sources[0].Spec.Protect = true }},
		"local":                {spec.VerdictIgnored, func(f *folder) { f.clusters[0].Local = true }},
		"made after expiry":    {spec.VerdictIgnored, func(f *folder) { f.clusters[0].Created = now.Add(-time.Minute) }},
		"of unknown age":       {spec.VerdictError, func(f *folder) { f.clusters[0].Created = time.Time{} }},
		"beside a namesake": {spec.VerdictError, func(f *folder) {
			f.clusters = append(f.clusters, facts.ListedCluster{Name: "ci", ID: "c-2", UID: "uid-2"})
		}},
	}
	check(t, bySpec, "", changes)
	check(t, byAnnotation, "_template", changes)
}

func TestABrokenFileStopsOnlyWhatAnAnnotationWouldTake(t *testing.T) {
	broken := func(f *folder) { f.add(expiry.Source{Name: "other", Err: errors.New("broken")}) }
	check(t, bySpec, "", map[string]change{"with its own spec": {spec.VerdictExpired, broken}})
	check(t, byAnnotation, "_template", map[string]change{"with none": {spec.VerdictError, broken}})
}

func TestASpecsExpiry(t *testing.T) {
	expires := func(in time.Duration) func(*folder) {
		return func(f *folder) { f.sources[0].Spec.Expires = spec.Time(now.Add(in)) }
	}
	check(t, bySpec, "", map[string]change{
		"this instant":     {spec.VerdictExpired, expires(0)},
		"in a second":      {spec.VerdictExpiring, expires(time.Second)},
		"in two days":      {spec.VerdictUnexpired, expires(48 * time.Hour)},
		"never":            {"", func(f *folder) { f.sources[0].Spec.Expires = spec.Time{} }},
		"cluster gone":     {spec.VerdictGone, func(f *folder) { f.clusters = nil }},
		"server down":      {spec.VerdictError, func(f *folder) { f.sources[0].Err = errors.New("down") }},
		"with no identity": {spec.VerdictError, func(f *folder) { f.sources[0].Spec.Rancher = nil }},
		"protected by a second spec": {spec.VerdictProtected, func(f *folder) {
			f.add(source("alias", "c-1", time.Time{}))
			f.sources[1].Spec.Protect = true
		}},
	})
}

func TestAnAnnotationsExpiry(t *testing.T) {
	check(t, byAnnotation, "_template", map[string]change{
		"absent":                 {"", func(f *folder) { f.clusters[0] = cluster() }},
		"a date that is today":   {spec.VerdictExpiring, func(f *folder) { f.clusters[0] = cluster("2027-01-15") }},
		"with no zone":           {spec.VerdictError, func(f *folder) { f.clusters[0] = cluster("2027-01-15 17:00") }},
		"extended on one record": {spec.VerdictUnexpired, func(f *folder) { f.clusters[0] = cluster("2027-02-01", "2027-01-14") }},
		"with a spec":            {spec.VerdictIgnored, func(f *folder) { f.add(source("alias", "ci", time.Time{})) }},
		"with a spec by id":      {spec.VerdictIgnored, func(f *folder) { f.add(source("alias", "c-1", time.Time{})) }},
		"with a broken spec":     {spec.VerdictIgnored, func(f *folder) { f.add(expiry.Source{Name: "ci", Err: errors.New("broken")}) }},
		"template unreadable":    {"", func(f *folder) { f.sources[0].Err = errors.New("down") }},
	})
}

func TestAnExpiryIsBoundToTheUID(t *testing.T) {
	for _, uid := range []string{"uid-0", ""} {
		var objection spec.Problem
		require.ErrorAs(t, expiry.CheckExpired(bySpec().sweep(), "ci", "", uid), &objection)
		assert.Equal(t, spec.CodeIdentityChanged, objection.Code)
	}
}

func TestEachClusterIsListedOnceAndTheLongestExpiredFirst(t *testing.T) {
	f := byAnnotation()
	f.add(f.sources[0])
	f.clusters = append(f.clusters, facts.ListedCluster{Name: "not/a name", ID: "c-2", UID: "uid-2", Created: now.AddDate(-1, 0, 0), Expires: []string{"2027-01-01"}})
	swept := f.sweep()
	require.Len(t, swept, 2)
	assert.Equal(t, []string{"c-2", "ci"}, []string{swept[0].Name, swept[1].Name})
}

func TestATTLCountsFromTheClustersCreation(t *testing.T) {
	annotated := func(expires []string, ttl ...string) func(*folder) {
		return func(f *folder) { f.clusters[0].Expires, f.clusters[0].TTL = expires, ttl }
	}
	check(t, byAnnotation, "_template", map[string]change{
		"over":                  {spec.VerdictExpired, annotated(nil, "167H")},
		"soon over":             {spec.VerdictExpiring, annotated(nil, "7d 1h")},
		"extended on one":       {spec.VerdictUnexpired, annotated(nil, "4h", "30d")},
		"extended by expires":   {spec.VerdictUnexpired, annotated([]string{"2027-03-01"}, "4h")},
		"extending expires":     {spec.VerdictUnexpired, annotated([]string{"2027-01-14"}, "30d")},
		"a bare number":         {spec.VerdictError, annotated(nil, "4")},
		"zero, maybe for never": {spec.VerdictError, annotated(nil, "0h")},
	})
	made := func(created time.Time) func(*folder) {
		return func(f *folder) {
			f.sources[0].Spec.Expires, f.sources[0].Spec.TTL, f.clusters[0].Created = spec.Time{}, spec.Duration(4*time.Hour), created
		}
	}
	check(t, bySpec, "", map[string]change{
		"over":           {spec.VerdictExpired, made(now.Add(-5 * time.Hour))},
		"made again":     {spec.VerdictExpiring, made(now.Add(-time.Hour))},
		"of unknown age": {spec.VerdictError, made(time.Time{})},
	})
}
