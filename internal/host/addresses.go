package host

import (
	"net/netip"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/netif"
	"github.com/sundown/sundown/spec"
)

// calicoTunnel belongs to the kernel, so only its address can be removed.
const calicoTunnel = "tunl0"

type linkAddress struct {
	link   string
	prefix netip.Prefix
}

func (s inventory) addresses() (all []linkAddress) {
	for _, words := range fieldsOfLines(s.Records["addresses"]["ip"]) {
		if len(words) < 4 {
			continue
		}
		if prefix, err := netip.ParsePrefix(words[3]); err == nil && prefix.Addr().IsGlobalUnicast() {
			all = append(all, linkAddress{words[1], prefix})
		}
	}
	return all
}

func (s inventory) addressesOf(link string) []netip.Addr {
	return parseAddresses(s.Records["addresses"]["ip"], func(name string) bool { return name == link })
}

// decideAddresses finds those that the cluster put on the host's own links. kube-vip gives its address up on SIGTERM, unless it had crashed.
func (v *decision) decideAddresses() {
	if len(v.present) == 0 {
		return
	}
	all, virtual := v.addresses(), v.virtualAddresses()
	for _, a := range all {
		name := a.prefix.String() + " on " + a.link
		// A virtual address is never the only one of its link, unless that is lo, from which kube-vip announces it by BGP.
		extra := !netif.VirtualOnHost(a.link) && slices.ContainsFunc(all, func(other linkAddress) bool {
			return other.link == a.link && other != a && other.prefix.Addr().Is4() == a.prefix.Addr().Is4()
		}) || a.link == "lo"
		clusters := extra && slices.Contains(virtual, a.prefix.Addr()) || a.link == calicoTunnel && v.ran(distro.Calico)
		switch {
		case clusters && a.prefix.Addr() == v.sshAddress:
			v.keep = append(v.keep, keptItem(spec.ItemAddress, name, "SSH reaches the host through it"))
		case clusters:
			v.remove = append(v.remove, newItem(spec.ItemAddress, name, rankKernel, "try", name, "ip", "address", "delete", a.prefix.String(), "dev", a.link))
		case extra && a.prefix.IsSingleIP() && a.prefix.Addr().Is4() && a.prefix.Addr() != v.sshAddress:
			v.keep = append(v.keep, keptItem(spec.ItemAddress, name, "it may be a virtual address of the cluster's, but no manifest names it"))
		}
	}
}

// virtualAddressManifests are where kube-vip's documentation has people put its pod.
func virtualAddressManifests(s distro.Settings) []string {
	patterns := []string{"/etc/kubernetes/manifests/*vip*"}
	for _, d := range distro.All {
		patterns = append(patterns, s.Expand(d, distro.DataVariable+"/agent/pod-manifests/*vip*", distro.DataVariable+"/server/manifests/*vip*")...)
	}
	return patterns
}

func (v *decision) virtualAddresses() (found []netip.Addr) {
	for _, file := range matching(v.Names("text"), virtualAddressManifests(v.settings)...) {
		decoder := yaml.NewDecoder(strings.NewReader(string(files.Text([]byte(v.Records["text"][file])))))
		// No pod came of a document that cannot be parsed.
		for document := new(yaml.Node); decoder.Decode(document) == nil; {
			found = append(found, addressVariables(document)...)
		}
	}
	return found
}

// addressVariables finds kube-vip's addresses among a manifest's environment variables.
func addressVariables(node *yaml.Node) (found []netip.Addr) {
	var variable struct{ Name, Value string }
	if node.Kind == yaml.MappingNode && node.Decode(&variable) == nil && (variable.Name == "address" || variable.Name == "vip_address") {
		for text := range strings.SplitSeq(variable.Value, ",") {
			if address, err := netip.ParseAddr(strings.TrimSpace(text)); err == nil {
				found = append(found, address)
			}
		}
	}
	for _, child := range node.Content {
		found = append(found, addressVariables(child)...)
	}
	return found
}
