// Package expiry decides which clusters a sweep takes. It does no I/O, and
// serves the report, the real pass and a teardown's check before its first change.
package expiry

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Source is a file in the spec folder, with the clusters that its server has.
type Source struct {
	// Name is the file's, without its extension.
	Name     string
	Template bool
	// Spec is zero if the file is broken.
	Spec     spec.Spec
	Clusters []facts.ListedCluster
	// Err says why the file or its server could not be read.
	Err error
}

// Unreadable reports whether nothing is known of what the file says.
func (s Source) Unreadable() bool { return s.Err != nil && s.Spec.Name == "" }

// HasExpiry reports whether the file is a spec that says when its cluster expires.
func (s Source) HasExpiry() bool { return !s.Spec.Expires.IsZero() || s.Spec.TTL != 0 }

// Select judges every cluster that has an expiry, the longest expired first.
func Select(sources []Source, now time.Time, warn time.Duration) []spec.SweptCluster {
	s := selection{now: now, warn: warn, sources: sources}
	var swept []spec.SweptCluster
	seen := map[string]bool{} // two templates may lead to one server
	for _, source := range sources {
		switch {
		case source.Err != nil:
			swept = append(swept, failed(spec.SweptCluster{Name: source.Name, Expires: source.Spec.Expires}, source.Err))
		case source.Template:
			for _, c := range source.Clusters {
				if len(c.Expires)+len(c.TTL) > 0 && !seen[c.UID] {
					seen[c.UID] = true
					swept = append(swept, s.annotated(source, c))
				}
			}
		case source.HasExpiry():
			swept = append(swept, s.specified(source))
		}
	}
	slices.SortStableFunc(swept, func(a, b spec.SweptCluster) int {
		return cmp.Or(time.Time(a.Expires).Compare(time.Time(b.Expires)), cmp.Compare(a.Name, b.Name))
	})
	return swept
}

type selection struct {
	now     time.Time
	warn    time.Duration
	sources []Source
}

// specified judges the cluster that a spec means.
func (s selection) specified(source Source) spec.SweptCluster {
	v := spec.SweptCluster{Name: source.Name, Expires: source.Spec.Expires}
	if source.Spec.Rancher == nil && source.Spec.Kubernetes == nil {
		return failed(v, spec.Problem{Message: "nothing tells this cluster from a later one on the same hosts",
			Fix: "add a rancher or kubernetes section, or use `sundown schedule create --unpinned --at TIME`"})
	}
	matches := source.Clusters
	if r := source.Spec.Rancher; r != nil {
		matches = called(r.Cluster, matches)
	}
	switch len(matches) {
	case 0:
		return with(v, spec.VerdictGone, "Rancher has no such cluster that the token can see")
	case 1:
		if source.Spec.TTL != 0 {
			v.Expires = after(matches[0], source.Spec.TTL)
		}
		return s.judge(v, source, matches[0])
	}
	return failed(v, ambiguous(len(matches), "set rancher.cluster to the id of the one that you mean"))
}

// annotated judges a cluster that a template found.
func (s selection) annotated(template Source, c facts.ListedCluster) spec.SweptCluster {
	v := spec.SweptCluster{Name: c.Name, UID: c.UID, Template: template.Name}
	if spec.ValidateName(c.Name) != nil {
		v.Name = c.ID
	}
	for _, source := range s.sources {
		if !source.Template && (strings.EqualFold(source.Name, v.Name) || describes(source.Spec, c)) {
			return with(v, spec.VerdictIgnored, fmt.Sprintf("the annotation does not count, since the spec %s governs this cluster", source.Name))
		}
	}
	for _, text := range c.Expires {
		expires, err := spec.ParseTime(text)
		if mistake, ok := errors.AsType[spec.Error](err); ok {
			return failed(v, spec.Problem{Message: "the annotation sundown/expires is wrong: " + mistake.Message, Fix: mistake.Fix})
		}
		// Whichever record someone extended it on, the extension holds.
		if expires.After(time.Time(v.Expires)) {
			v.Expires = spec.Time(expires)
		}
	}
	for _, text := range c.TTL {
		var ttl spec.Duration
		if ttl.UnmarshalText([]byte(text)) != nil || ttl <= 0 {
			return failed(v, spec.Problem{Message: "the annotation sundown/ttl is not a length of time", Fix: "write a number with the unit m, h or d, such as 4h"})
		}
		if expires := after(c, ttl); time.Time(expires).After(time.Time(v.Expires)) {
			v.Expires = expires
		}
	}
	if n := len(called(v.Name, template.Clusters)); n > 1 {
		return failed(v, ambiguous(n, "rename one of them"))
	}
	v = s.judge(v, template, c)
	broken := lists.Find(s.sources, func(source Source) bool { return source.Unreadable() && !source.Template })
	if v.Verdict == spec.VerdictExpired && broken.Name != "" {
		return failed(v, spec.Problem{Message: fmt.Sprintf("it has expired, but the spec %s cannot be read, and may govern or protect it", broken.Name),
			Fix: "correct that file, or take it out of the folder"})
	}
	return v
}

// after is zero for a cluster of unknown age.
func after(c facts.ListedCluster, ttl spec.Duration) spec.Time {
	if c.Created.IsZero() {
		return spec.Time{}
	}
	return spec.Time(c.Created.Add(time.Duration(ttl)))
}

// judge holds the rules that every cluster passes, wherever its expiry is written.
func (s selection) judge(v spec.SweptCluster, source Source, c facts.ListedCluster) spec.SweptCluster {
	v.UID = c.UID
	switch expires := time.Time(v.Expires); {
	case c.Local:
		return with(v, spec.VerdictIgnored, "Rancher itself runs in this cluster")
	case c.Protected:
		return with(v, spec.VerdictProtected, "it has the annotation sundown/protect")
	case s.protector(source, c) != "":
		return with(v, spec.VerdictProtected, s.protector(source, c)+" sets protect")
	case c.UID == "" || c.Created.IsZero():
		return failed(v, spec.Problem{Message: "the server does not give the cluster's UID and age", Fix: "remove it with `sundown destroy`"})
	case !expires.After(c.Created):
		return with(v, spec.VerdictIgnored, "the expiry is older than the cluster, created "+c.Created.UTC().Format(time.RFC3339)+", so it was meant for an earlier one")
	case expires.After(s.now.Add(s.warn)):
		return with(v, spec.VerdictUnexpired, "")
	case expires.After(s.now):
		return with(v, spec.VerdictExpiring, "")
	}
	return with(v, spec.VerdictExpired, "")
}

// protector names a file that protects the cluster. Several specs may describe one.
func (s selection) protector(own Source, c facts.ListedCluster) string {
	for _, source := range s.sources {
		if source.Spec.Protect && (source.Name == own.Name || !source.Template && describes(source.Spec, c)) {
			return source.Name
		}
	}
	return ""
}

// describes reports whether s may mean c. Servers are not compared, since one
// can have several addresses, and a mistake must fall on the side of keeping.
func describes(s spec.Spec, c facts.ListedCluster) bool {
	return s.Rancher != nil && (s.Rancher.Cluster == c.ID || s.Rancher.Cluster == c.Name)
}

func called(name string, clusters []facts.ListedCluster) []facts.ListedCluster {
	return slices.DeleteFunc(slices.Clone(clusters), func(c facts.ListedCluster) bool { return c.ID != name && c.Name != name })
}

func ambiguous(n int, fix string) error {
	return spec.Problem{Message: fmt.Sprintf("%d clusters in Rancher go by this name", n), Fix: fix}
}

func with(v spec.SweptCluster, verdict spec.Verdict, reason string) spec.SweptCluster {
	v.Verdict, v.Reason = verdict, reason
	return v
}

func failed(v spec.SweptCluster, err error) spec.SweptCluster {
	v = with(v, spec.VerdictError, err.Error())
	if problem, ok := errors.AsType[spec.Problem](err); ok {
		v.Fix = problem.Fix
	} else if mistake, ok := errors.AsType[spec.Error](err); ok {
		v.Fix, mistake.Fix = mistake.Fix, ""
		v.Reason = mistake.Error()
	}
	return v
}

// CheckExpired says why the cluster of this name and UID may not be taken through
// this template, or through its own spec if that is "". It is nil if it may.
func CheckExpired(swept []spec.SweptCluster, name, template, uid string) error {
	const fix = "nothing was changed; `sundown sweep` shows what has expired"
	i := slices.IndexFunc(swept, func(c spec.SweptCluster) bool { return c.Name == name && c.Template == template })
	if i < 0 {
		// A template that could not be read is listed under its own name.
		i = slices.IndexFunc(swept, func(c spec.SweptCluster) bool { return c.Name == template })
	}
	if i < 0 {
		return spec.Problem{Code: spec.CodeNotExpired, Message: name + " has no expiry", Fix: fix}
	}
	switch c := swept[i]; {
	case c.UID != "" && c.UID != uid:
		return spec.Problem{Code: spec.CodeIdentityChanged, Message: fmt.Sprintf("%s is now the cluster with UID %s, not %q", name, c.UID, uid), Fix: fix}
	case c.Verdict == spec.VerdictExpired:
		return nil
	case c.Verdict == spec.VerdictProtected:
		return spec.Problem{Code: spec.CodeProtected, Message: name + " is protected: " + c.Reason, Fix: fix}
	default:
		reason := cmp.Or(c.Reason, "it expires at "+time.Time(c.Expires).UTC().Format(time.RFC3339))
		return spec.Problem{Code: spec.CodeNotExpired, Message: name + " does not count as expired: " + reason, Fix: cmp.Or(c.Fix, fix)}
	}
}
