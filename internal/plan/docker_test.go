package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestANodeThatRunsOnDockerMustAllowIt(t *testing.T) {
	f := healthy(3)
	f.Kubernetes.Facts.Members[0].Docker, f.Kubernetes.Facts.Members[1].Docker = true, true
	f.Rancher.Facts.Members = []facts.Member{{Name: "n1"}}
	f.Nodes[1].Scan.Facts.DockerUnusable, f.Nodes[2].Scan.Facts.DockerUnusable = spec.CodeDockerStopped, spec.CodeDockerStopped
	_, problems := Decide(f)
	assert.Equal(t, "n1 docker-stopped", codes(problems))
}

func TestANodeThatIsToJoinRKEMustAllowDocker(t *testing.T) {
	for installer, onDocker := range map[facts.Installer]bool{facts.ByRKE: true, facts.ByKubeadm: false} {
		f := healthy(1)
		f.Goal, f.Nodes, f.Spec.Nodes = Apply, nil, []spec.Node{{Name: "new", Address: "192.0.2.99"}}
		f.Terraform.Facts.Changes = []facts.Change{{Address: "terraform_data.join", Action: "create"}}
		f.Kubernetes.Facts.Members[0].Installer, f.Kubernetes.Facts.Members[0].Docker = installer, true
		f.Planned = f.Listed()
		f.Planned[0].Scan.Facts.DockerUnusable = spec.CodeDockerDenied
		p, problems := Decide(f)
		assert.Equal(t, onDocker, codes(problems) == "new docker-denied", codes(problems))
		checked := p.ToCheck(facts.Terraform{})
		require.Len(t, checked, 1)
		assert.Equal(t, onDocker, checked[0].Access.DockerSocket != "")
	}
}
