package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

var (
	ours, theirs = facts.CAs{"ours"}, facts.CAs{"theirs"}
)

func ip(i int) string { return fmt.Sprintf("192.0.2.%d", i) }
func vm(i int) string { return fmt.Sprintf("module.nodes.aws_instance.vm[%d]", i) }

// healthy is a cluster of the nodes n0, n1 and so on, of which preflight finds nothing to say.
func healthy(nodes int) Findings {
	f := Findings{Goal: Teardown, Spec: spec.Spec{
		Name:      "staging",
		Rancher:   &spec.Rancher{URL: "https://rancher.example.com", Cluster: "staging"},
		Terraform: &spec.Terraform{Dir: "/infra", Targets: []string{"module.nodes"}},
	}}
	f.Rancher.Facts = facts.Rancher{Cluster: facts.ClusterID{ID: "c-1", UID: "uid-1"}, CAs: ours, ServerCAs: facts.CAs{"local"}}
	f.Kubernetes.Facts = facts.Kubernetes{UID: "kube-1", CAs: ours}
	f.Terraform.Facts = facts.Terraform{Lineage: "lineage", TargetsMachines: true}
	for i := range nodes {
		name := fmt.Sprint("n", i)
		f.Spec.Nodes = append(f.Spec.Nodes, spec.Node{Address: ip(i)})
		f.Kubernetes.Facts.Members = append(f.Kubernetes.Facts.Members, facts.Member{Name: name, UID: "uid-" + name, Addresses: []string{ip(i)}, Ready: true})
		f.Terraform.Facts.Machines = append(f.Terraform.Facts.Machines, facts.Machine{Address: vm(i), Addresses: []string{ip(i)}})
		f.Terraform.Facts.Changes = append(f.Terraform.Facts.Changes, facts.Change{Address: vm(i), Action: "delete", Identity: name})
	}
	f.Nodes = f.Listed()
	for i := range f.Nodes {
		f.Nodes[i].Scan.Facts = facts.Host{ID: facts.HostID{HostKey: ip(i)}, Hostname: "host", CAs: ours, APIAnswers: true, Remove: facts.Items{Total: 17}}
	}
	return f
}

func failing(code spec.Code) []spec.Problem { return []spec.Problem{{Code: code}} }

// codes gives problems as "node code", with commas between.
func codes(problems []spec.Problem) string {
	return strings.Join(lists.Map(problems, func(p spec.Problem) string { return strings.TrimSpace(p.Node + " " + string(p.Code)) }), ", ")
}

func skipping(f *Findings, steps ...string) {
	var err error
	if f.Skips, err = ParseSkips(f.Goal, f.Spec, steps, nil); err != nil {
		panic(err)
	}
}

func nothingFinished(spec.Step) bool { return false }

func accepted(t *testing.T, f Findings) Plan {
	t.Helper()
	p, problems := Decide(f)
	require.Empty(t, problems)
	return p
}

// dropCluster leaves a spec that names no cluster.
func (f *Findings) dropCluster() {
	f.Spec.Rancher, f.Rancher, f.Kubernetes = nil, facts.Finding[facts.Rancher]{}, facts.Finding[facts.Kubernetes]{}
}

func (f *Findings) alsoDestroys(addresses ...string) {
	for _, address := range addresses {
		f.Terraform.Facts.Changes = append(f.Terraform.Facts.Changes, facts.Change{Address: address, Action: facts.ActionDelete})
	}
}
