package netif

import (
	"net/netip"
	"net/url"
	"strings"
)

// IsLoopback reports whether a URL's host is this machine's loopback.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// IsConfidential reports whether a token may be sent to the URL: it is https, or http that stays on this machine.
func IsConfidential(u *url.URL) bool {
	return u.Hostname() != "" && (u.Scheme == "https" || u.Scheme == "http" && IsLoopback(u.Hostname()))
}
