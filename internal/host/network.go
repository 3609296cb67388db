package host

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

const namespaceFolder = "/run/netns"

func networkCalls() []remote.Call { return []remote.Call{{"network"}, listSysctls()} }

// reasonToKeep says why what a plugin left must stay, if it must.
func (v *decision) reasonToKeep(p *distro.Plugin) string {
	if len(v.present) == 0 {
		return "nothing else shows that the host was in a cluster"
	}
	if shared := v.find(p.SharedWith...); len(shared) > 0 {
		return "other software uses " + p.Name + " too, going by " + shared[0]
	}
	return ""
}

// decideNetworkItem lists an item for removal by the command, if a plugin owns it. It returns that entry of the list, or nil.
func (v *decision) decideNetworkItem(kind spec.ItemKind, name string, owns func(*distro.Plugin) bool, command ...string) *item {
	i := slices.IndexFunc(distro.Plugins, owns)
	if i < 0 {
		return nil
	}
	if reason := v.reasonToKeep(distro.Plugins[i]); reason != "" {
		v.keep = append(v.keep, keptItem(kind, name, reason))
		return nil
	}
	v.remove = append(v.remove, newItem(kind, name, rankKernel, append([]string{"try", name}, command...)...))
	return &v.remove[len(v.remove)-1]
}

// decideNetwork lists things in the order of their removal.
func (v *decision) decideNetwork() {
	for _, file := range v.entries(namespaceFolder) {
		name := path.Base(file)
		v.decideNetworkItem(spec.ItemNamespace, name, func(p *distro.Plugin) bool { return matches(p.Namespaces, name) }, "ip", "netns", "delete", name)
	}
	// These go before the links that show whose they are, and the settings before the rules that guard what they open.
	v.decideIPVS()
	v.decideSysctls()
	v.decideRoutes()
	v.decideAddresses()
	v.decideLinks()
	used := v.decideFirewall()
	v.decideNFTTables()
	v.decideIPSets(used)
	v.checkFirewall()
}

func (v *decision) decideIPSets(used []string) {
	for name := range strings.SplitSeq(v.Records["ipsets"]["ipset"], "\n") {
		owns := func(p *distro.Plugin) bool { return matches(p.IPSets, name) }
		if slices.Contains(used, name) && slices.ContainsFunc(distro.Plugins, owns) {
			v.keep = append(v.keep, keptItem(spec.ItemIPSet, name, "a rule of the host's uses it"))
		} else if it := v.decideNetworkItem(spec.ItemIPSet, name, owns, "ipset", "destroy", name); it != nil {
			it.rank = rankIPSets
		}
	}
}

// A link is a network interface. A pod's has a random name, and is known by the bridge that it is a port of.
type link struct{ name, bridge string }

var linkLine = regexp.MustCompile(`(?m)^\d+: ([^\s:@]+)(?:@\S+)?: .*$`)

func (s inventory) links() (all []link) {
	for _, match := range linkLine.FindAllStringSubmatch(s.Records["links"]["ip"], -1) {
		l, words := link{name: match[1]}, strings.Fields(match[0])
		if strings.HasPrefix(l.name, "veth") && slices.Contains(words, "veth") {
			l.bridge = remote.WordAfter(words, "master")
		}
		all = append(all, l)
	}
	return all
}

func (s inventory) hasLink(name string) bool { return slices.Contains(s.links(), link{name: name}) }

func (v *decision) decideLinks() {
	for _, l := range v.links() {
		owns := func(p *distro.Plugin) bool { return matches(p.Links, l.name) || matches(p.Links, l.bridge) }
		if slices.ContainsFunc(distro.Plugins, owns) && slices.Contains(v.addressesOf(l.name), v.sshAddress) {
			v.keep = append(v.keep, keptItem(spec.ItemLink, l.name, "SSH reaches the host through it"))
		} else {
			v.decideNetworkItem(spec.ItemLink, l.name, owns, "ip", "link", "delete", "dev", l.name)
		}
	}
}

func fieldsOfLines(text string) [][]string {
	var lines [][]string
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, words)
		}
	}
	return lines
}
