package ssh

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// localEnd is BindAddress and BindInterface, which say where a direct connection starts. As in ssh, the address wins.
type localEnd struct{ address, device string }

func (l localEnd) String() string {
	if l.address != "" {
		return "BindAddress " + l.address
	}
	return "BindInterface " + l.device
}

// dialer binds each socket as it is made, since only then is the family of the host's address known.
func (h *hop) dialer() *net.Dialer {
	if h.from == (localEnd{}) {
		return new(net.Dialer)
	}
	return &net.Dialer{ControlContext: func(ctx context.Context, network, _ string, socket syscall.RawConn) error {
		address, err := h.from.choose(ctx, network == "tcp4")
		if err == nil {
			err = bind(socket, address)
		}
		if err != nil {
			return fault.New(spec.CodeSSHConfig, "bring that network up, or correct the SSH configuration", "cannot connect to %s from %s: %v", h, h.from, err)
		}
		return nil
	}}
}

// choose prefers an address that other machines can answer.
func (l localEnd) choose(ctx context.Context, ipv4 bool) (netip.Addr, error) {
	all, err := l.addresses(ctx)
	if err != nil {
		return netip.Addr{}, err
	}
	all = lists.Filter(lists.Map(all, netip.Addr.Unmap), func(a netip.Addr) bool { return a.Is4() == ipv4 })
	if len(all) == 0 {
		return netip.Addr{}, errors.New("it has no address in the host's IP version")
	}
	return all[max(slices.IndexFunc(all, netip.Addr.IsGlobalUnicast), 0)], nil
}

func (l localEnd) addresses(ctx context.Context) (all []netip.Addr, err error) {
	if l.address != "" {
		return net.DefaultResolver.LookupNetIP(ctx, "ip", l.address)
	}
	device, err := net.InterfaceByName(l.device)
	if err != nil {
		return nil, err
	}
	if device.Flags&net.FlagUp == 0 {
		return nil, errors.New("it is down")
	}
	networks, err := device.Addrs()
	for _, network := range networks {
		if prefix, err := netip.ParsePrefix(network.String()); err == nil {
			all = append(all, prefix.Addr().WithZone(l.device))
		}
	}
	return all, err
}

func bind(socket syscall.RawConn, address netip.Addr) error {
	var local syscall.Sockaddr
	if address.Is4() {
		local = &syscall.SockaddrInet4{Addr: address.As4()}
	} else if device, err := net.InterfaceByName(address.Zone()); err == nil {
		local = &syscall.SockaddrInet6{Addr: address.As16(), ZoneId: uint32(device.Index)}
	} else {
		local = &syscall.SockaddrInet6{Addr: address.As16()}
	}
	var bindErr error
	if err := socket.Control(func(fd uintptr) { bindErr = syscall.Bind(int(fd), local) }); err != nil {
		return err
	}
	return bindErr
}
