package node

import (
	"errors"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func codeOf(err error) spec.Code {
	if problem, ok := errors.AsType[spec.Problem](err); ok || err == nil {
		return problem.Code
	}
	return spec.CodeUnexpected
}

func TestRancherServerIsRecognised(t *testing.T) {
	renamed := container{name: "ui", image: "example/ui", program: "entrypoint.sh"}.
		with(mount{target: "/var/lib/rancher"}, mount{target: "/var/lib/kubelet"}, mount{target: "/var/lib/cni"}, mount{target: "/var/log"})
	for _, c := range []container{
		fromImage("a", "rancher/rancher"), fromImage("b", "registry.example.com:5000/rancher/rancher:v2.6.5"),
		fromImage("c", "rancher/rancher@sha256:ab"), fromImage("k8s_rancher_rancher-7d_cattle-system_1_0", "sha256:ab"), renamed,
	} {
		assert.Equal(t, "the container "+c.name, rancherContainer([]container{c}))
	}
	assert.Empty(t, rancherContainer([]container{
		fromImage("a", "rancher/rancher-agent"), fromImage("rancher", "myrancher/rancher"), renamed.with(mount{target: "/var/log"}),
	}))
	assert.NotEmpty(t, (&findings{system: system{runsRancher: true}}).rancherServer())
	assert.NotEmpty(t, (&findings{system: system{paths: []string{rancherState}}}).rancherServer())
}

func TestAHostMustStillBeThePinnedOne(t *testing.T) {
	a, b, id := facts.CAs{"a"}, facts.CAs{"b"}, facts.HostID{MachineID: "m"}
	same := system{machineID: "m"}
	for name, test := range map[string]struct {
		pin  facts.Pin
		now  findings
		want spec.Code
	}{
		"unchanged":        {pin: facts.Pin{ID: id, CAs: a}, now: findings{system: same, currentCAs: a}},
		"half purged":      {pin: facts.Pin{ID: id, CAs: a}, now: findings{system: same}},
		"rotating its CA":  {pin: facts.Pin{ID: id, CAs: a}, now: findings{system: same, currentCAs: facts.CAs{"a", "b"}}},
		"gained a shell":   {pin: facts.Pin{}, now: findings{system: same}},
		"another machine":  {facts.Pin{ID: id, CAs: a}, findings{system: system{machineID: "n"}, currentCAs: a}, spec.CodeIdentityChanged},
		"lost its shell":   {facts.Pin{ID: id, CAs: a}, findings{currentCAs: a}, spec.CodeIdentityChanged},
		"another cluster":  {facts.Pin{ID: id, CAs: a}, findings{system: same, currentCAs: b}, spec.CodeWrongCluster},
		"no longer clean":  {facts.Pin{ID: id}, findings{system: same, currentCAs: b}, spec.CodeWrongCluster},
		"now runs Rancher": {facts.Pin{ID: id}, findings{system: same, containers: []container{fromImage("r", "rancher/rancher")}}, spec.CodeRancherServer},
	} {
		assert.Equal(t, test.want, codeOf(test.now.differsFrom(test.pin)), name)
	}
}

func TestAKubeletMustBeARunningContainer(t *testing.T) {
	f := findings{system: system{programs: []string{"kubelet"}}, containers: []container{rke("kubelet")}}
	require.NoError(t, f.decide().refusal)
	f.containers[0].running = false
	assert.Equal(t, spec.CodeHostUnsupported, codeOf(f.decide().refusal))
}

func TestShellOutputIsReadBetweenItsMarks(t *testing.T) {
	said, err := parseAnswers("hostname from-a-login-script\nsundown-begin\nhostname node1\n" +
		"ip eth0 192.0.2.11/24\nip br-lan 2001:db8::11/64\nip docker0 198.51.100.1/16\nip kube-ipvs0 203.0.113.1/32\nsundown-end\n")
	require.NoError(t, err)
	host := (&findings{system: parseSystem(said), reachedAt: netip.MustParseAddr("192.0.2.11")}).decide().host(0)
	assert.Equal(t, "node1", host.Hostname)
	assert.Equal(t, []string{"192.0.2.11", "2001:db8::11"}, host.IPs)

	said, err = parseAnswers("This account is currently not available.\n")
	require.NoError(t, err)
	assert.Nil(t, said)
	_, err = parseAnswers("sundown-begin\nhostname node1\n")
	require.Error(t, err, "half an answer could hide RKE2")
}

func TestScriptsSurviveAnyLoginShell(t *testing.T) {
	for _, script := range []string{marked(systemScript), socketScript, surveyCommand(true, true)} {
		assert.NotRegexp(t, `[!#\\]`, script)
	}
}

func TestADockerThatWasNotAskedDoesNotPassAsClean(t *testing.T) {
	running := parseSystem(answers{"program": {"dockerd"}})
	assert.Equal(t, spec.CodeDockerAbsent, codeOf((&findings{system: running}).decide().refusal))
	require.NoError(t, (&findings{system: running, docker: &docker{}}).decide().refusal)

	onContainerd := surveyed(records{}, "/etc/rancher/rke2")
	onContainerd.system = running
	require.NoError(t, onContainerd.decide().refusal)
}
