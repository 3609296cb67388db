package host

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// An nftTable is one table of what `nft list chains` prints.
type nftTable struct {
	family, name string
	chains       []string
}

func (s inventory) nftTables() (tables []nftTable) {
	for _, words := range fieldsOfLines(s.Records["nft"]["nft"]) {
		if words[0] == "table" && len(words) > 2 {
			tables = append(tables, nftTable{family: words[1], name: words[2]})
		} else if words[0] == "chain" && len(words) > 1 && len(tables) > 0 {
			last := &tables[len(tables)-1]
			last.chains = append(last.chains, words[1])
		}
	}
	return tables
}

// decideNFTTables removes the tables that are wholly a plugin's.
func (v *decision) decideNFTTables() {
	for _, t := range v.nftTables() {
		owns := func(p *distro.Plugin) bool { return matches(p.NFTTables, t.name) }
		if it := v.decideNetworkItem(spec.ItemFirewall, "nft table "+t.family+" "+t.name, owns, "nft", "delete", "table", t.family, t.name); it != nil {
			it.backup = remote.Call{"nft." + t.family + "." + t.name, "nft", "list", "table", t.family, t.name}
		}
	}
}

const fixRebootFirst = "purge with scope containers and reboot the host, which drops the cluster's rules; then use scope host"

// iptablesOf names the program for each of nftables' families.
var iptablesOf = map[string]string{"ip": "iptables", "ip6": "ip6tables"}

// checkFirewall refuses a host whose kernel holds rules that its programs cannot show. A pod brings its own iptables,
// which may be newer than the host's, or use the other back end.
func (v *decision) checkFirewall() {
	// Preflight may have read the rules with a distribution's own programs, which go once the rules have.
	if slices.ContainsFunc(distro.All, func(d *distro.Distribution) bool {
		return len(d.ToolDirs) > 0 && slices.Contains(v.pin.Layout.Distributions, d.Name)
	}) {
		return
	}
	for _, tool := range v.Names("unlisted") {
		what, pkg := "ipsets", "ipset"
		if tool == "nft" {
			what, pkg = "nftables tables", "nftables"
		}
		if v.Records["unlisted"][tool] == "missing" {
			v.notExamined(what, "no "+tool+" to list its "+what+" with", "install "+pkg+", or use scope containers")
		} else {
			v.notExamined(what, what+" that its "+tool+" fails to list", "upgrade "+pkg+"; or "+fixRebootFirst)
		}
	}
	tables := v.ruleTables()
	check := func(backend, name string) {
		program := v.Records["backend"][backend]
		if !slices.ContainsFunc(tables, func(t *ruleTable) bool { return t.backend == program && t.name == name }) {
			v.notExamined(backend+" "+name, fmt.Sprintf("rules in the table %s that no %s of its own can read", name, backend),
				"install or upgrade "+backend+"; or "+fixRebootFirst)
		}
	}
	for _, family := range v.Names("legacy_tables") {
		for name := range strings.FieldsSeq(v.Records["legacy_tables"][family]) {
			check(family+"-legacy", name)
		}
	}
	for _, t := range v.nftTables() {
		whole := slices.ContainsFunc(distro.Plugins, func(p *distro.Plugin) bool { return matches(p.NFTTables, t.name) })
		partly := slices.ContainsFunc(distro.Plugins, func(p *distro.Plugin) bool {
			return slices.ContainsFunc(t.chains, func(chain string) bool { return matches(p.Chains, chain) })
		})
		if family, ok := iptablesOf[t.family]; ok && partly && !whole {
			check(family+"-nft", t.name)
		}
	}
	if v.Has("unread", "ip") {
		v.notExamined("ip", "links or addresses that its ip fails to list", "install iproute2, or use scope containers")
	}
}

// notExamined refuses scope host. The other scope leaves the network alone, and so only reports it.
func (v *decision) notExamined(name, what, fix string) {
	v.refuseScopeHost(unsupported(what, fix))
	if len(v.present) > 0 && v.root() {
		v.keep = append(v.keep, keptItem(spec.ItemFirewall, name, "not examined: the host has "+what))
	}
}

func (v *decision) refuseScopeHost(err error) {
	if v.pin.Scope == spec.ScopeHost {
		v.refuse(err)
	}
}
