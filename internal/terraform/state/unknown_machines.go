package state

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

// MayBeMachine reports whether o could be a machine of a type that is not in the table.
func (o *Instance) MayBeMachine() bool {
	refers := slices.Contains(datalessTypes, o.Type) && !slices.Contains(configurationTypes, o.Type) || neverMachine.MatchString(o.Type)
	return !refers && !o.IsMachine() && !o.IsCluster() && !o.InCluster() && o.Deposed == ""
}

var (
	ipLike = regexp.MustCompile(`\d+(\.\d+){3}(/\d+)?|[[:xdigit:]]*:[[:xdigit:]]*:[[:xdigit:]:]+(/\d+)?`)
	// nameLike is a DNS name or a provider id. Any other text could be a password, unless its key says otherwise.
	nameLike = regexp.MustCompile(`^([a-z0-9-]+(\.[a-z0-9-]+)+\.?|[a-z0-9-]+://[\w./-]+)$`)
	nameKey  = regexp.MustCompile(`(?i)(^|_)(id|uuid|name|label|host|hostname|address)$`)
)

// IPs returns the hosts' addresses anywhere in o's attributes. A network's is none.
func (o *Instance) IPs() []string {
	var found []string
	Walk(map[string]any(o.Attributes), nil, func(_ []string, text string) {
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
func (o *Instance) names() []string {
	var found []string
	Walk(map[string]any(o.Attributes), nil, func(keys []string, text string) {
		generated := slices.Equal(keys, []string{"id"}) && slices.Contains(configurationTypes, o.Type)
		if !generated && (nameLike.MatchString(text) || nameKey.MatchString(keys[len(keys)-1])) {
			found = append(found, path.Base(text))
		}
	})
	return found
}

// PossibleMachines lists those of the objects that may be machines, with digests of what a node could be known by.
func PossibleMachines(objects []*Instance) []facts.Holder {
	digests := func(texts []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(lists.Map(texts, facts.DigestOf))))
	}
	var list []facts.Holder
	for _, o := range lists.Filter(objects, (*Instance).MayBeMachine) {
		if referent := slices.Concat(o.IPs(), o.names()); len(referent) > 0 {
			list = append(list, facts.Holder{Address: o.Address, IDs: digests(lists.Map(o.Attributes.all("id", "uuid"), path.Base)), Holds: digests(referent)})
		}
	}
	return list
}
