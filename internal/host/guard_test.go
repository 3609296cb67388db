package host

import (
	"errors"
	"net/netip"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

func codeOf(err error) spec.Code {
	if problem, ok := errors.AsType[spec.Problem](err); ok || err == nil {
		return problem.Code
	}
	return spec.CodeUnexpected
}

func TestRancherServerIsRecognised(t *testing.T) {
	renamed := with(docker.Container{Name: "ui", Image: "example/ui", Program: "entrypoint.sh"}, docker.Mount{Target: "/var/lib/rancher"}, docker.Mount{Target: "/var/lib/kubelet"}, docker.Mount{Target: "/var/lib/cni"}, docker.Mount{Target: "/var/log"})
	for _, c := range []docker.Container{
		fromImage("a", "rancher/rancher"), fromImage("b", "registry.example.com:5000/rancher/rancher:v2.6.5"),
		fromImage("c", "rancher/rancher@sha256:ab"), fromImage("k8s_rancher_rancher-7d_cattle-system_1_0", "sha256:ab"), renamed,
	} {
		assert.Equal(t, "the container "+c.Name, rancherContainer([]docker.Container{c}))
	}
	assert.Empty(t, rancherContainer([]docker.Container{
		fromImage("a", "rancher/rancher-agent"), fromImage("rancher", "myrancher/rancher"), with(renamed, docker.Mount{Target: "/var/log"}),
	}))
	assert.NotEmpty(t, (&scanResult{system: system{runsRancher: true}}).rancherServer())
	assert.NotEmpty(t, (&scanResult{system: system{paths: []string{rancherState}}}).rancherServer())
}

func TestAHostMustStillBeThePinnedOne(t *testing.T) {
	a, b, id := facts.CAs{"a"}, facts.CAs{"b"}, facts.HostID{MachineID: "m"}
	same := system{machineID: "m"}
	for name, test := range map[string]struct {
		pin  facts.Pin
		now  scanResult
		want spec.Code
	}{
		"unchanged":              {pin: facts.Pin{ID: id, CAs: a}, now: scanResult{system: same, currentCAs: a}},
		"half purged":            {pin: facts.Pin{ID: id, CAs: a}, now: scanResult{system: same}},
		"rotating its CA":        {pin: facts.Pin{ID: id, CAs: a}, now: scanResult{system: same, currentCAs: facts.CAs{"a", "b"}}},
		"gained a shell":         {pin: facts.Pin{}, now: scanResult{system: same}},
		"another machine":        {facts.Pin{ID: id, CAs: a}, scanResult{system: system{machineID: "n"}, currentCAs: a}, spec.CodeIdentityChanged},
		"lost its shell":         {facts.Pin{ID: id, CAs: a}, scanResult{currentCAs: a}, spec.CodeIdentityChanged},
		"another cluster":        {facts.Pin{ID: id, CAs: a}, scanResult{system: same, currentCAs: b}, spec.CodeWrongCluster},
		"another under its root": {facts.Pin{ID: id, CAs: facts.CAs{"a", "root"}}, scanResult{system: same, currentCAs: facts.CAs{"b", "root"}}, spec.CodeWrongCluster},
		"left with an older cluster's, under its root": {
			pin: facts.Pin{ID: id, CAs: facts.CAs{"a", "root"}, Layout: facts.Layout{OldCAs: b}}, now: scanResult{system: same, currentCAs: facts.CAs{"b", "root"}},
		},
		"no longer clean":  {facts.Pin{ID: id}, scanResult{system: same, currentCAs: b}, spec.CodeWrongCluster},
		"now runs Rancher": {facts.Pin{ID: id}, scanResult{system: same, containers: []docker.Container{fromImage("r", "rancher/rancher")}}, spec.CodeRancherServer},
	} {
		assert.Equal(t, test.want, codeOf(test.now.checkIdentity(test.pin)), name)
	}
}

func TestAKubeletMustBeARunningContainer(t *testing.T) {
	f := scanResult{system: system{programs: []string{"kubelet"}}, containers: []docker.Container{rke("kubelet")}}
	require.NoError(t, f.decide().refusal)
	f.containers[0].Running = false
	assert.Equal(t, spec.CodeHostUnsupported, codeOf(f.decide().refusal))
}

func TestVirtualLinksDoNotIdentifyAHost(t *testing.T) {
	answer := remote.Records{"hostname": {"": "node1"}, "ips": {"": "2: eth0    inet 192.0.2.11/24\n3: br-lan    inet6 2001:db8::11/64\n" +
		"4: docker0    inet 198.51.100.1/16\n5: kube-ipvs0    inet 203.0.113.1/32\n"}}
	host := (&scanResult{system: parseSystem(answer), reachedAt: netip.MustParseAddr("192.0.2.11")}).decide().hostFacts(0)
	assert.Equal(t, "node1", host.Hostname)
	assert.Equal(t, []string{"192.0.2.11", "2001:db8::11"}, host.IPs)
}

func TestScriptsAreValidShell(t *testing.T) {
	for _, script := range []string{(&scanResult{search: &dockerSearch{}}).scanScript(scanOptions{forDisplay: true}), inventoryScript(nil, scanOptions{forDisplay: true}), removeFunctions + cri.RemoveFunctions} {
		check := exec.Command("sh", "-n") // which only parses
		check.Stdin = strings.NewReader(script)
		output, err := check.CombinedOutput()
		require.NoError(t, err, string(output))
	}
}
