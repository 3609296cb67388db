package netif

import (
	"net/netip"
	"strings"
)

// IsLoopback reports whether a URL's host is this machine's loopback.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
