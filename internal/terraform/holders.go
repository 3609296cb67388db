package terraform

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// neverMachine matches the types that can only refer to a machine, whoever their provider is.
var neverMachine = regexp.MustCompile(`^(random|tls|time)_|_(record|record_?set|rrset|rdns|member|attachment|association|rule|firewall|security_group)(_v\d+)?$`)

// mayBeMachine reports whether o could be a machine of a type that is not in the table.
func (o *object) mayBeMachine() bool {
	refers := slices.Contains(harmlessTypes, o.kind) && !slices.Contains(configurationTypes, o.kind) || neverMachine.MatchString(o.kind)
	return !refers && !o.isMachine() && !o.isCluster() && !o.inCluster() && o.deposed == ""
}

var (
	ipLike = regexp.MustCompile(`\d+(\.\d+){3}(/\d+)?|[[:xdigit:]]*:[[:xdigit:]]*:[[:xdigit:]:]+(/\d+)?`)
	// nameLike is a DNS name or a provider id. Any other text could be a password, unless its key says otherwise.
	nameLike = regexp.MustCompile(`^([a-z0-9-]+(\.[a-z0-9-]+)+\.?|[a-z0-9-]+://[\w./-]+)$`)
	nameKey  = regexp.MustCompile(`(?i)(^|_)(id|uuid|name|label|host|hostname|address)$`)
)

// ips returns the hosts' addresses anywhere in o's attributes. A network's is none.
func (o *object) ips() []string {
	var found []string
	walk(map[string]any(o.attrs), nil, func(_ []string, text string) {
		for _, match := range ipLike.FindAllString(text, -1) {
			if p, err := netip.ParsePrefix(match); err == nil && !p.IsSingleIP() && p == p.Masked() {
				continue
			}
			match, _, _ = strings.Cut(match, "/")
			if ip, err := netip.ParseAddr(match); err == nil && ip.IsGlobalUnicast() {
				found = append(found, match)
			}
		}
	})
	return found
}

// names returns what could be a host's name, or the end of a provider id.
func (o *object) names() []string {
	var found []string
	walk(map[string]any(o.attrs), nil, func(keys []string, text string) {
		madeUp := slices.Equal(keys, []string{"id"}) && slices.Contains(configurationTypes, o.kind)
		if !madeUp && (nameLike.MatchString(text) || nameKey.MatchString(keys[len(keys)-1])) {
			found = append(found, path.Base(text))
		}
	})
	return found
}

// takenAway returns what the plan removes or has lost, less what cannot be a machine whatever its type:
// a file that this checkout lacks, and what is made from an RKE cluster, which needs its machines first.
func (p *proposal) takenAway(st *state) []*object {
	lost := lists.Filter(p.notFound(st), func(o *object) bool { return facts.ProviderOf(o.address) != "local" })
	rkes := lists.Filter(st.objects, func(o *object) bool { return o.kind == rkeType })
	made := dependents(st.objects, rkes)
	return append(lost, p.where(func(e entry) bool { return e.action.Removes() && !made[st.byKey[e.recorded]] })...)
}

// holders lists those of the objects that may be machines, with digests of what a node could be known by.
func holders(objects []*object) []facts.Holder {
	digests := func(texts []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(lists.Map(texts, facts.DigestOf))))
	}
	var list []facts.Holder
	for _, o := range lists.Filter(objects, (*object).mayBeMachine) {
		if held := slices.Concat(o.ips(), o.names()); len(held) > 0 {
			list = append(list, facts.Holder{Address: o.address, IDs: digests(lists.Map(o.attrs.all("id", "uuid"), path.Base)), Holds: digests(held)})
		}
	}
	return list
}
