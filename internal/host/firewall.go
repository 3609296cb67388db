package host

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// A ruleTable is one table of what iptables-save prints.
type ruleTable struct {
	backend, name string
	chains        []string
	rules         []rule
}

type rule struct {
	// text is what follows "-A ".
	text                  string
	chain, target         string
	comments, matchedSets []string
	// ofOldFlannel is set for the rules that Flannel wrote before it had chains and comments.
	ofOldFlannel bool
}

func (s inventory) ruleTables() []*ruleTable {
	var tables []*ruleTable
	oldFlannel := lists.Map(s.flannelNetworks(), oldFlannelRules)
	for _, backend := range s.Names("rules") {
		table := &ruleTable{}
		for line := range strings.SplitSeq(s.Records["rules"][backend], "\n") {
			if name, ok := strings.CutPrefix(line, "*"); ok {
				table = &ruleTable{backend: backend, name: name}
				tables = append(tables, table)
			} else if declaration, ok := strings.CutPrefix(line, ":"); ok {
				chain, _, _ := strings.Cut(declaration, " ")
				table.chains = append(table.chains, chain)
			} else if text, ok := strings.CutPrefix(line, "-A "); ok {
				r := parseRule(text)
				r.ofOldFlannel = slices.ContainsFunc(oldFlannel, func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) })
				table.rules = append(table.rules, r)
			}
		}
	}
	return tables
}

// oldFlannelRules matches, word for word, what Flannel up to 0.19 wrote for a pod network.
func oldFlannelRules(network netip.Prefix) *regexp.Regexp {
	const rules = `^(FORWARD -[sd] NET -j ACCEPT|POSTROUTING (-s NET -d NET|! -s NET -d \S+) -j RETURN|` +
		`POSTROUTING (-s NET ! -d (224\.0\.0\.0/4|ff00::/8)|! -s NET -d NET) -j MASQUERADE( --random-fully)?)$`
	return regexp.MustCompile(strings.ReplaceAll(rules, "NET", regexp.QuoteMeta(network.String())))
}

// ruleWord keeps a quoted text in one piece, so that nothing in a comment passes for an option.
var ruleWord = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?|\S+`)

func parseRule(text string) rule {
	r := rule{text: text}
	r.chain, _, _ = strings.Cut(text, " ")
	words := ruleWord.FindAllString(text, -1)
	for i := 1; i+1 < len(words); i++ {
		switch value := strings.Trim(words[i+1], `"`); words[i] {
		case "-j", "-g":
			r.target = value
		case "--comment":
			r.comments, i = append(r.comments, value), i+1
		case "--match-set", "--add-set", "--del-set":
			r.matchedSets = append(r.matchedSets, value)
		}
	}
	return r
}

func ownsRule(p *distro.Plugin, r rule) bool {
	return matches(p.Chains, r.chain) || matches(p.Chains, r.target) || p == distro.Flannel && r.ofOldFlannel ||
		slices.ContainsFunc(r.comments, func(comment string) bool { return matches(p.Comments, comment) })
}

// restoreInput returns the input of iptables-restore --noflush that takes the owners' part out of
// the table, and a name for that part. It names no policy and no other rule, so those cannot change.
func (t *ruleTable) restoreInput(owners []*distro.Plugin) (input, name string) {
	var declare, deletions, drop strings.Builder
	var found []string
	chains, rules := 0, 0
	owner := func(owns func(*distro.Plugin) bool) bool {
		i := slices.IndexFunc(owners, owns)
		if i >= 0 && !slices.Contains(found, owners[i].Name) {
			found = append(found, owners[i].Name)
		}
		return i >= 0
	}
	ownChain := func(chain string) bool { return owner(func(p *distro.Plugin) bool { return matches(p.Chains, chain) }) }
	for _, chain := range t.chains {
		if ownChain(chain) {
			chains++
			fmt.Fprintf(&declare, ":%s - [0:0]\n", chain) // which empties it
			fmt.Fprintf(&drop, "-X %s\n", chain)
		}
	}
	for _, r := range t.rules {
		if !ownChain(r.chain) && owner(func(p *distro.Plugin) bool { return ownsRule(p, r) }) {
			rules++
			fmt.Fprintf(&deletions, "-D %s\n", r.text)
		}
	}
	if len(found) == 0 {
		return "", ""
	}
	return fmt.Sprintf("*%s\n%s%s%sCOMMIT\n", t.name, &declare, &deletions, &drop),
		fmt.Sprintf("%s %s: %s (chains: %d, rules in other chains: %d)", t.backend, t.name, strings.Join(sorted(found), ", "), chains, rules)
}

// decideFirewall returns the ipsets that the remaining rules use.
func (v *decision) decideFirewall() (used []string) {
	owners := lists.Filter(distro.Plugins, func(p *distro.Plugin) bool { return v.reasonToKeep(p) == "" })
	for _, t := range v.ruleTables() {
		if input, name := t.restoreInput(owners); input != "" {
			it := newItem(spec.ItemFirewall, name, rankKernel, "try", name, "restore_rules", t.backend, input)
			it.id, it.backup = t.backend+" "+t.name, remote.Call{t.backend + "." + t.name, t.backend + "-save", "-t", t.name}
			v.remove = append(v.remove, it)
		}
		for _, p := range distro.Plugins {
			if reason := v.reasonToKeep(p); reason != "" {
				if _, name := t.restoreInput([]*distro.Plugin{p}); name != "" {
					v.keep = append(v.keep, keptItem(spec.ItemFirewall, name, reason))
				}
			}
		}
		for _, r := range t.rules {
			if !slices.ContainsFunc(owners, func(p *distro.Plugin) bool { return ownsRule(p, r) }) {
				used = append(used, r.matchedSets...)
			}
		}
	}
	return used
}

func matches(pattern *regexp.Regexp, name string) bool {
	return pattern != nil && pattern.MatchString(name)
}
