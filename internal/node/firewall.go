package node

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/lists"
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
}

func (s survey) ruleTables() []*ruleTable {
	var tables []*ruleTable
	for _, backend := range s.names("rules") {
		table := &ruleTable{}
		for line := range strings.SplitSeq(s.records["rules"][backend], "\n") {
			if name, ok := strings.CutPrefix(line, "*"); ok {
				table = &ruleTable{backend: backend, name: name}
				tables = append(tables, table)
			} else if declaration, ok := strings.CutPrefix(line, ":"); ok {
				chain, _, _ := strings.Cut(declaration, " ")
				table.chains = append(table.chains, chain)
			} else if text, ok := strings.CutPrefix(line, "-A "); ok {
				table.rules = append(table.rules, parseRule(text))
			}
		}
	}
	return tables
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

func (p *plugin) ownsRule(r rule) bool {
	return matches(p.chains, r.chain) || matches(p.chains, r.target) ||
		slices.ContainsFunc(r.comments, func(comment string) bool { return matches(p.comments, comment) })
}

// without returns the input of iptables-restore --noflush that takes the owners' part out of
// the table, and a name for that part. It names no policy and no other rule, so those cannot change.
func (t *ruleTable) without(owners []*plugin) (input, name string) {
	var declare, deletions, drop strings.Builder
	var found []string
	chains, rules := 0, 0
	owner := func(owns func(*plugin) bool) bool {
		i := slices.IndexFunc(owners, owns)
		if i >= 0 && !slices.Contains(found, owners[i].name) {
			found = append(found, owners[i].name)
		}
		return i >= 0
	}
	ownChain := func(chain string) bool { return owner(func(p *plugin) bool { return matches(p.chains, chain) }) }
	for _, chain := range t.chains {
		if ownChain(chain) {
			chains++
			fmt.Fprintf(&declare, ":%s - [0:0]\n", chain) // which empties it
			fmt.Fprintf(&drop, "-X %s\n", chain)
		}
	}
	for _, r := range t.rules {
		if !ownChain(r.chain) && owner(func(p *plugin) bool { return p.ownsRule(r) }) {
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
func (v *verdict) decideFirewall() (used []string) {
	owners := lists.Filter(plugins, func(p *plugin) bool { return v.reprieve(p) == "" })
	for _, t := range v.ruleTables() {
		if input, name := t.without(owners); input != "" {
			it := newItem(spec.ItemFirewall, name, rankNetwork, "try", name, "restore_rules", t.backend, input)
			it.id = t.backend + " " + t.name
			v.remove = append(v.remove, it)
		}
		for _, p := range plugins {
			if reason := v.reprieve(p); reason != "" {
				if _, name := t.without([]*plugin{p}); name != "" {
					v.keep = append(v.keep, keptItem(spec.ItemFirewall, name, reason))
				}
			}
		}
		for _, r := range t.rules {
			if !slices.ContainsFunc(owners, func(p *plugin) bool { return p.ownsRule(r) }) {
				used = append(used, r.matchedSets...)
			}
		}
	}
	for _, tool := range v.names("unread") {
		if !strings.HasPrefix(tool, "/") && len(v.present) > 0 {
			v.keep = append(v.keep, keptItem(spec.ItemFirewall, tool, "not checked: that program is missing, or failed"))
		}
	}
	for _, backend := range v.names("rules") {
		for _, match := range skippedTable.FindAllStringSubmatch(v.records["rules"][backend], -1) {
			v.keep = append(v.keep, keptItem(spec.ItemFirewall, backend+" "+match[1], "not checked: the host's iptables cannot read that table"))
		}
	}
	return used
}

// skippedTable is all that iptables-save says of a table that a newer iptables wrote to, as a pod's can.
var skippedTable = regexp.MustCompile("(?m)^# Table `(\\w+)' is incompatible")
