package node

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

const rancherState = "/var/lib/rancher/management-state"

// telltales are files of the distributions that a purge of containers would
// leave in place, and that would start again at the next boot.
var telltales = []struct{ path, owner string }{
	{"/var/lib/rancher/rke2", "RKE2"},
	{"/etc/rancher/rke2", "RKE2"},
	{"/var/lib/rancher/k3s", "K3s"},
	{"/etc/rancher/k3s", "K3s"},
	{"/etc/systemd/system/k3s.service", "K3s"},
	{"/etc/systemd/system/k3s-agent.service", "K3s"},
	{"/etc/systemd/system/rancher-system-agent.service", "Rancher's agent for RKE2 and K3s"},
	{"/etc/kubernetes/kubelet.conf", "a kubelet set up by kubeadm"},
}

// host is the facts as the plan needs them.
func (f *facts) host(sample int) plan.Host {
	host := plan.Host{
		ID:            plan.HostID{HostKey: f.hostKey, MachineID: f.machineID},
		Hostname:      f.hostname,
		CAs:           f.cas,
		RancherServer: f.rancherServer(),
		Remove:        summarise(doomed(f.containers), sample),
		Keep:          summarise(kept(f.containers, f.volumes), sample),
	}
	for _, ip := range append([]netip.Addr{f.reachedAt}, f.ips...) {
		if ip.IsGlobalUnicast() && !slices.Contains(host.IPs, ip.String()) {
			host.IPs = append(host.IPs, ip.String())
		}
	}
	return host
}

// differsFrom says why the host may not be touched under this pin, if it may not.
func (f *facts) differsFrom(pin Pin) error {
	const fix = "leave this host out with --skip purge:NODE, or cancel the run and plan again"
	if pin.ID.MachineID != "" && f.machineID != pin.ID.MachineID {
		return spec.Problem{
			Code:    spec.CodeIdentityChanged,
			Message: fmt.Sprintf("this is not the host that was approved: its machine id was %s and is now %s", pin.ID.MachineID, cmp.Or(f.machineID, "unreadable")),
			Fix:     fix,
		}
	}
	if err := refuseRancherServer(f.rancherServer()); err != nil {
		return err
	}
	// No CA is no contradiction: a half-purged host has lost the containers that showed it.
	if len(f.cas) > 0 && !f.cas.Overlap(pin.CAs) {
		return spec.Problem{
			Code:    spec.CodeWrongCluster,
			Message: fmt.Sprintf("the host has joined another cluster since the plan was made: its CA is now %.12s", f.cas[0]),
			Fix:     fix,
		}
	}
	return nil
}

// rancherServer names the evidence that the host runs the Rancher server, if there is any.
func (f *facts) rancherServer() string {
	switch evidence := rancherContainer(f.containers); {
	case evidence != "":
		return evidence
	case f.runsRancher:
		return "a running rancher process"
	case slices.Contains(f.paths, rancherState):
		return "the folder " + rancherState
	}
	return ""
}

func rancherContainer(all []container) string {
	for _, c := range all {
		renamedImage := path.Base(c.program) == "entrypoint.sh" && !c.isAgent() && !c.isRKE() &&
			c.mountsAt("/var/lib/rancher") && c.mountsAt("/var/lib/kubelet") && c.mountsAt("/var/lib/cni") && c.mountsAt("/var/log")
		if renamedImage || strings.HasSuffix(c.repository(), "/rancher/rancher") || strings.HasPrefix(c.name, "k8s_rancher_rancher") {
			return "the container " + c.name
		}
	}
	return ""
}

func refuseRancherServer(evidence string) error {
	if evidence == "" {
		return nil
	}
	return spec.Problem{
		Code:    spec.CodeRancherServer,
		Message: "the host runs the Rancher server, going by " + evidence,
		Fix:     "check the address; Sundown never purges such a host",
	}
}

// unsupported refuses a host with Kubernetes outside Docker. A kubelet process
// shows that only if Docker could be asked whether it is one of its own.
func (f *facts) unsupported(dockerAnswered bool) error {
	refuse := func(what string) error {
		return spec.Problem{
			Code:    spec.CodeHostUnsupported,
			Message: "the host has " + what + ", and Sundown can only clean hosts where Kubernetes runs in Docker",
			Fix:     "run its own uninstaller there (rke2-uninstall.sh, k3s-uninstall.sh or `kubeadm reset`), or leave the host as it is with --skip purge:NODE",
		}
	}
	for _, sign := range telltales {
		if slices.Contains(f.paths, sign.path) {
			return refuse(fmt.Sprintf("%s (%s)", sign.owner, sign.path))
		}
	}
	inDocker := slices.ContainsFunc(f.containers, func(c container) bool { return c.service() == "kubelet" && c.running })
	for _, program := range f.programs {
		if program != "kubelet" || dockerAnswered && !inDocker {
			return refuse("a " + program + " process that is not a Docker container")
		}
	}
	return nil
}
