// Package login parses a destination as the ssh command takes it.
package login

import (
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/sundown/sundown/spec"
)

// Parse reads [ssh://][USER@]HOST[:PORT]. An IPv6 address needs brackets only before a port.
func Parse(text string) (login spec.Bastion, ok bool) {
	login.Address = strings.TrimPrefix(text, "ssh://")
	at := strings.LastIndex(login.Address, "@")
	if at >= 0 {
		login.User, login.Address = login.Address[:at], login.Address[at+1:]
	}
	if ip, err := netip.ParseAddr(strings.Trim(login.Address, "[]")); err == nil {
		login.Address = ip.String()
	} else if strings.Contains(login.Address, ":") {
		var port string
		if login.Address, port, err = net.SplitHostPort(login.Address); err == nil {
			login.Port, err = strconv.Atoi(port)
		}
		if err != nil || login.Port < 1 {
			return login, false
		}
	}
	return login, login.Address != "" && at != 0
}
