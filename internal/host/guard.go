package host

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

const rancherState = "/var/lib/rancher/management-state"

const fixHostChanged = "leave this host out with --skip purge:NODE, or cancel the run and plan again"

// checkIdentity fails if this is no longer the host, in the cluster, that preflight pinned.
func (f *scanResult) checkIdentity(pin facts.Pin) error {
	if pin.ID.MachineID != "" && f.machineID != pin.ID.MachineID {
		return spec.Problem{
			Code:    spec.CodeIdentityChanged,
			Message: fmt.Sprintf("this is not the host that was approved: its machine id was %s and is now %s", pin.ID.MachineID, cmp.Or(f.machineID, "unreadable")),
			Fix:     fixHostChanged,
		}
	}
	if err := refuseRancherServer(f.rancherServer()); err != nil {
		return err
	}
	// Accept a missing CA, or only that of an older cluster: a partial purge may have deleted the host's own.
	if len(f.currentCAs) > 0 && !f.currentCAs.Match(pin.CAs) && (f.joined || !f.currentCAs.Match(slices.Concat(pin.CAs, pin.Layout.OldCAs))) {
		return spec.Problem{
			Code:    spec.CodeWrongCluster,
			Message: fmt.Sprintf("the host has joined another cluster since the plan was made: its CA is now %.12s", f.currentCAs[0]),
			Fix:     fixHostChanged,
		}
	}
	for _, set := range f.settings {
		if pin.Scope == spec.ScopeHost && !slices.Contains(pin.Layout.Settings, set) {
			return spec.Problem{
				Code:    spec.CodeIdentityChanged,
				Message: fmt.Sprintf("%s's %s has been set to %.200q since the plan was made", set.Distribution, set.Name, set.Value),
				Fix:     fixHostChanged,
			}
		}
	}
	return nil
}

// rancherServer names the evidence that the host runs the Rancher server, if there is any.
func (f *scanResult) rancherServer() string {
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

func rancherContainer(all []docker.Container) string {
	for _, c := range all {
		renamedImage := path.Base(c.Program) == "entrypoint.sh" && !c.IsAgent() && !c.IsRKE() &&
			c.MountsAt("/var/lib/rancher") && c.MountsAt("/var/lib/kubelet") && c.MountsAt("/var/lib/cni") && c.MountsAt("/var/log")
		if renamedImage || strings.HasSuffix(c.Repository(), "/rancher/rancher") || strings.HasPrefix(c.Name, "k8s_rancher_rancher") {
			return "the container " + c.Name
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

const fixUseUninstaller = "run its own uninstaller there, or leave the host as it is with --skip purge:NODE"

func unsupported(what, fix string) error {
	return spec.Problem{Code: spec.CodeHostUnsupported, Message: "the host has " + what, Fix: fix}
}

func (f *scanResult) kubeletInDocker() bool {
	return slices.ContainsFunc(f.containers, func(c docker.Container) bool { return c.Service() == "kubelet" && c.Running })
}

// checkForeign refuses, by name, a Kubernetes that Sundown does not purge.
func (f *scanResult) checkForeign() error {
	for _, other := range distro.Foreigners {
		if found := slices.Concat(matching(f.paths, other.Markers...), matching(f.programs, other.Programs...)); len(found) > 0 {
			return unsupported(fmt.Sprintf("%s (%.200s), which Sundown does not purge", other.Name, found[0]),
				"check the address; if it is right, "+other.Removal+"; or leave the host as it is with --skip purge:NODE")
		}
	}
	return nil
}

// checkPrograms refuses a host with a Kubernetes that the tables would not stop.
func (v *decision) checkPrograms() {
	v.refuse(v.checkForeign())
	has := func(patterns []string) bool { return len(matching(v.paths, patterns...)) > 0 }
	if has(distro.KubeletUnits) && has(distro.KubeletJoined) && !has(distro.KubeadmTraces) && !slices.Contains(v.present, distro.Kubeadm) {
		v.refuse(unsupported("a kubelet.service that kubeadm did not set up ("+matching(v.paths, distro.KubeletJoined...)[0]+")",
			"check the address; if it is right, disable and delete that unit and remove its pods; or leave the host as it is with --skip purge:NODE"))
	}
	for _, program := range v.programs {
		known := slices.ContainsFunc(v.present, func(d *distro.Distribution) bool { return v.root() && slices.Contains(d.Programs, program) })
		if !known && (program != "kubelet" || !v.kubeletInDocker()) {
			v.refuse(unsupported("a "+program+" process that belongs to none of "+distro.Supported, fixUseUninstaller))
		}
	}
}

// checkFolders refuses a host if it is not certain where its distribution keeps its files.
func (v *decision) checkFolders() {
	v.refuse(v.configErr)
	for _, set := range v.settings {
		if why := distro.WhyUnsafe(set); why != "" {
			v.refuse(unsafeFolder(set, why))
		} else if distro.RemovesBelow(set) && len(v.find(set.Value)) > 0 && v.linked(set.Value) {
			v.refuse(unsafeFolder(set, "is a symlink, or behind one"))
		}
	}
	if lacking := v.Names("lacks"); len(lacking) > 0 {
		v.refuse(unsupported("no "+strings.Join(lacking, ", ")+", which scope host needs", "install that, or use scope containers"))
	}
}

func shellRequired(user string) error {
	return spec.Problem{
		Code:    spec.CodeShellRequired,
		Message: fmt.Sprintf("user %s cannot run commands, so there is no telling what the host has outside Docker", user),
		Fix: fmt.Sprintf("set ssh.user to an account with a shell, or on the host run `sudo usermod -s /bin/sh %s`; "+
			"sshd's ForceCommand and MaxSessions, and a key's command option, also keep it from running any", prose.ShellWord(user)),
	}
}

func rootRequired(user, why string) error {
	return spec.Problem{
		Code:    spec.CodeRootRequired,
		Message: fmt.Sprintf("%s needs root, and user %s cannot run `sudo -n sh`", why, user),
		Fix: fmt.Sprintf("set ssh.user to an account with passwordless sudo, or on the host add `%s ALL=(root) NOPASSWD: ALL` with visudo, without requiretty",
			user),
	}
}

func unsafeFolder(set facts.Setting, why string) error {
	return spec.Problem{
		Code:    spec.CodeUnsafeFolder,
		Message: fmt.Sprintf("%s's %s %.200q %s", set.Distribution, set.Name, set.Value, why),
		Fix:     "set it to the folder's real path on the host, or use scope containers and remove the files yourself",
	}
}
