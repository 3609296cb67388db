// Package canonical lets two spellings of one host be compared.
package canonical

import (
	"net/netip"
	"strings"
)

// Host gives one spelling to an IP address or a host name.
func Host(host string) string {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String()
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}
