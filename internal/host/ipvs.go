package host

import (
	"encoding/hex"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/spec"
)

var ipvsadmOptions = map[string]string{"TCP": "-t", "UDP": "-u", "SCTP": "--sctp-service"}

// decideIPVS knows kube-proxy's services by the addresses of its link, and on the host's own addresses by its list of node ports.
func (v *decision) decideIPVS() {
	own := v.addressesOf(distro.IPVSLink)
	for _, words := range fieldsOfLines(v.Records["ipvs"][""]) {
		if len(words) < 2 {
			continue
		}
		protocol := words[0]
		service, ok := parseIPVSAddress(words[1])
		name := protocol + " " + words[1]
		if ok {
			name = protocol + " " + service.String()
		}
		if !ok || !slices.Contains(own, service.Addr()) && !v.isNodePort(protocol, service.Port()) {
			v.keep = append(v.keep, keptItem(spec.ItemIPVS, name, "it is not kube-proxy's"))
			continue
		}
		v.decideNetworkItem(spec.ItemIPVS, name, func(p *distro.Plugin) bool { return p == distro.KubeProxy }, "ipvsadm", "-D", ipvsadmOptions[protocol], service.String())
		if !v.Has("ipvsadm", "") {
			v.refuseScopeHost(unsupported("kube-proxy's IPVS services, and no ipvsadm to remove them with", "install ipvsadm, or use scope containers"))
		}
	}
}

// isNodePort reads `ipset save`, whose entries are a port, or for SCTP end in one.
func (s inventory) isNodePort(protocol string, port uint16) bool {
	return slices.ContainsFunc(fieldsOfLines(s.Records["node_ports"][protocol]), func(words []string) bool {
		return len(words) > 2 && words[0] == "add" && strings.HasSuffix(":"+words[2], ":"+strconv.Itoa(int(port)))
	})
}

// parseIPVSAddress reads /proc/net/ip_vs, which has ports and IPv4 addresses in hexadecimal.
func parseIPVSAddress(text string) (netip.AddrPort, bool) {
	digits, err := hex.DecodeString(strings.NewReplacer("[", "", "]", "", ":", "").Replace(text))
	if err != nil || len(digits) < 2 {
		return netip.AddrPort{}, false
	}
	port := digits[len(digits)-2:]
	address, ok := netip.AddrFromSlice(digits[:len(digits)-2])
	return netip.AddrPortFrom(address, uint16(port[0])<<8|uint16(port[1])), ok
}
