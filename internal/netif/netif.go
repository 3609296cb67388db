// Package netif recognises the loopback, and virtual network interfaces. Many machines have the same
// addresses on those, so such an address must not be used to match a node with its machine.
package netif

import "regexp"

// containerNetworks begin the names that Docker, kube-proxy and the CNI plugins give their interfaces.
const containerNetworks = `docker|veth|cni|flannel|cali|tunl|vxlan|cilium|lxc|weave|kube-|nodelocaldns`

var (
	onHost  = regexp.MustCompile(`^(` + containerNetworks + `|lo$|br-[0-9a-f]{12}|virbr|wireguard\.cali)`)
	inGuest = regexp.MustCompile(`^(` + containerNetworks + `|br-)`)
)

// VirtualOnHost is for an interface that a scan lists. A bridge such as br-lan may hold the host's own address.
func VirtualOnHost(name string) bool { return onHost.MatchString(name) }

// VirtualInGuest is for an interface that a guest agent reports to Terraform.
func VirtualInGuest(name string) bool { return inGuest.MatchString(name) }
