package lab

import (
	"errors"
	"fmt"
	"os"
)

// A Tap is a place on the lab's network for a virtual machine, with all that the machine needs to pass for a host.
type Tap struct {
	Device           string
	MAC              string
	Address, Gateway string // in one /16
	HostKey          string // private; KnownHosts lists it
	ClientKey        string // the public half of KeyFile
}

// NewTap adds a tap device to the lab's bridge.
func (l *Lab) NewTap() Tap {
	l.t.Helper()
	address := newAddress()
	private, public, err := newSSHKey()
	l.must(err)
	tap := Tap{
		Device: fmt.Sprintf("tap%x", address.As4()), MAC: macOf(address), Address: address.String(), Gateway: gateway,
		HostKey: private, ClientKey: l.PublicKey,
	}
	l.must(ip("tuntap add "+tap.Device+" mode tap", "link set "+tap.Device+" master br0 up"))
	l.t.Cleanup(func() { l.must(ip("link delete " + tap.Device)) })

	file, err := os.OpenFile(l.KnownHosts, os.O_WRONLY|os.O_APPEND, 0)
	l.must(err)
	_, err = fmt.Fprint(file, tap.Address, " ", public)
	l.must(errors.Join(err, file.Close()))
	return tap
}
