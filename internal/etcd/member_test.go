package etcd

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// cluster has a member for each letter: healthy, unhealthy or a learner.
func cluster(states string) []facts.EtcdMember {
	var members []facts.EtcdMember
	for i, state := range states {
		members = append(members, facts.EtcdMember{
			Name: fmt.Sprint("etcd-node", i), Addresses: []string{fmt.Sprint("192.0.2.", i)}, Healthy: state != 'u', Learner: state == 'l',
		})
	}
	return members
}

func TestAMemberLeavesOnlyWithAQuorumBeforeAndAfter(t *testing.T) {
	// The first member is the one that leaves.
	for states, refusal := range map[string]string{
		"hhh": "", "uhh": "", "hh": "", "hhhu": "", "hhhhu": "", "uhhhu": "", "lh": "",
		"h": "last member", "hl": "last member",
		"hhu": "would lose", "hhhuu": "would lose", "hhull": "would lose",
		"uh": "has no quorum", "uhu": "has no quorum", "uhhu": "has no quorum",
	} {
		members := cluster(states)
		member, rest, err := checkRemoval(members, facts.Member{Name: "node0", Installer: facts.ByRKE})
		if refusal != "" {
			assert.ErrorContains(t, err, refusal, states)
			assert.Nil(t, member, states)
			continue
		}
		require.NoError(t, err, states)
		assert.Equal(t, members, append([]facts.EtcdMember{*member}, rest...), states)
	}
}

func TestAMemberIsFoundByNameOrAddressAndNeverGuessed(t *testing.T) {
	members := cluster("hhh")
	for _, node := range []facts.Member{
		{Name: "NODE1", Installer: facts.ByRKE}, {Name: "etcd-node1"}, {Name: "renamed", Addresses: []string{"192.0.2.1"}},
	} {
		member, _, err := checkRemoval(members, node)
		require.NoError(t, err)
		assert.Equal(t, &members[1], member, node.Name)
	}

	member, _, err := checkRemoval(members, facts.Member{Name: "node1", Installer: facts.ByKubeadm})
	require.NoError(t, err)
	assert.Nil(t, member, "only RKE adds a prefix")

	member, _, err = checkRemoval(members, facts.Member{Name: "etcd-node1", Addresses: []string{"192.0.2.2"}, Installer: facts.ByKubespray})
	require.NoError(t, err)
	assert.Equal(t, &members[2], member, "Kubespray's names of members are not those of hosts")

	_, _, err = checkRemoval(members, facts.Member{Name: "etcd-node1", Addresses: []string{"192.0.2.2"}})
	var problem spec.Problem
	require.ErrorAs(t, err, &problem)
	assert.Equal(t, spec.CodeAmbiguous, problem.Code)
}
