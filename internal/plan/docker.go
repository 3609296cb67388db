package plan

import (
	"cmp"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// checkDocker refuses a host that showed no need of Docker, where the cluster knows better. A host is scanned while the
// cluster is still being asked, so its scan cannot know that.
func checkDocker(nodes []Node, toJoinRKE bool) []spec.Problem {
	var problems []spec.Problem
	for _, n := range nodes {
		code := n.Scan.Facts.DockerUnusable
		if code == "" || !n.Member.Docker && !toJoinRKE {
			continue
		}
		what, fix := "Sundown cannot use Docker on its host", "check the address; if it is right, set the node's dockerSocket to /var/run/docker.sock, and preflight says why"
		switch code {
		case spec.CodeDockerAbsent:
			what, fix = "its host has no Docker", "check the address; if it is right, set the node's dockerSocket"
		case spec.CodeDockerStopped:
			what, fix = "Docker is not running on its host", "check the address; if it is right, run `sudo systemctl start docker` there"
		case spec.CodeDockerDenied:
			what, fix = "the SSH user may not use Docker on its host", "check the address; if it is right, add that user to the group docker"
		}
		problems = append(problems, spec.Problem{Node: n.Name, Code: code, Message: "the cluster runs this node on Docker, and " + what, Fix: fix})
	}
	return problems
}

// joinsRKE reports whether new nodes join an RKE1 cluster, which has no runtime but Docker.
func (f Findings) joinsRKE() bool {
	return slices.ContainsFunc(f.members(), func(m facts.Member) bool { return m.Installer == facts.ByRKE && m.Docker })
}

// demandingDocker names the node's socket, which makes its scan demand Docker.
func demandingDocker(n Node) Node {
	n.Access.DockerSocket = cmp.Or(n.Access.DockerSocket, "/var/run/docker.sock")
	return n
}
