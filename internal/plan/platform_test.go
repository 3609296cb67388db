package plan

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

const theCluster, theGroup = "cluster.this", "group.main"

// onPlatform is a cluster without SSH. Its node n0 is in the pool main, which has its own resource, and the next are in the other pools.
func onPlatform(platform facts.Platform, others ...facts.Pool) Findings {
	main := facts.Pool{Platform: platform, Name: "main"}
	f := healthy(1 + len(others))
	f.Spec.Rancher, f.Rancher.Facts, f.Spec.Nodes = nil, facts.Rancher{}, nil
	f.Spec.Kubernetes, f.Spec.Purge.Scope = &spec.Kubernetes{Kubeconfig: "/kubeconfig"}, spec.ScopeNone
	f.Kubernetes.Facts.Endpoint.Server = "api.example.com:443"
	for i, pool := range append([]facts.Pool{main}, others...) {
		m := &f.Kubernetes.Facts.Members[i]
		m.Pool, m.ProviderID = pool, "cloud:///i-"+m.Name
	}
	f.Terraform.Facts = facts.Terraform{
		Lineage:    "lineage",
		Clusters:   []facts.ClusterResource{{Address: theCluster, Platform: platform, CAs: ours}},
		NodeGroups: []facts.NodeGroup{{Address: theGroup, Pool: main, Cluster: theCluster}},
	}
	f.alsoDestroys(theCluster, theGroup)
	f.Nodes = f.Discovered()
	return f
}

func withKarpenter() Findings {
	f := onPlatform(facts.EKS, facts.Pool{Platform: facts.Karpenter, Name: "default"})
	f.Kubernetes.Facts.Outside = facts.Outside{NodePools: []string{"default"}, Claimed: []string{"cloud:///i-n1"}}
	return f
}

// machineReasons says, for each node, why what it holds is lost or why its machine stays.
func machineReasons(p Plan) []string {
	return lists.Map(p.Fates(Progress{}), func(fate Fate) string {
		if fate.Lost.Total == 0 {
			return fate.MachineStays
		}
		return fate.Lost.Sample[0].Reason
	})
}

const unexaminedWith = "not examined: all that it holds goes with the machine, which "

func TestAPoolsNodesGoWithItsResourceOrWithTheCluster(t *testing.T) {
	for platform, builtIn := range map[facts.Platform]string{facts.EKS: "", facts.GKE: "default-pool", facts.AKS: "system"} {
		f := onPlatform(platform, facts.Pool{Platform: platform, Name: builtIn})
		f.Terraform.Facts.Machines = []facts.Machine{{Address: "vm.bastion", Addresses: []string{ip(99)}}}
		f.alsoDestroys("vm.bastion")
		p := accepted(t, f)
		assert.Equal(t, []string{theGroup, theCluster}, Machines(p.Nodes))
		assert.Equal(t, slices.Repeat([]string{unexaminedWith + "Terraform destroys"}, 2), machineReasons(p))
		assert.Empty(t, p.NodesFor(spec.StepPurge))
		assert.Equal(t, []spec.Skip{{Step: spec.StepPurge, Reason: noHostContacted}}, p.Skipped())
	}
}

func TestWhatWouldGoWrongOnAPlatformIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*Findings)
		want string
	}{
		"the kubeconfig is another cluster's": {func(f *Findings) { f.Kubernetes.Facts.CAs = theirs }, "mixed-clusters"},
		"and only the node group is a target": {func(f *Findings) {
			f.Kubernetes.Facts.CAs, f.Terraform.Facts.Changes = theirs, f.Terraform.Facts.Changes[1:]
		}, "mixed-clusters"},
		"the CA was rotated": {func(f *Findings) {
			f.Kubernetes.Facts.CAs, f.Terraform.Facts.Clusters[0].Servers = theirs, []string{"API.example.com"}
		}, ""},
		"deletion protection": {func(f *Findings) { f.Terraform.Facts.Clusters[0].Protected = true }, "protected"},
		"a kept node group": {func(f *Findings) {
			f.Terraform.Facts.Kept, f.Terraform.Facts.Changes = []string{theGroup}, f.Terraform.Facts.Changes[:1]
		}, "terraform-targets"},
		"a node group that eksctl made": {func(f *Findings) { f.Nodes[0].Member.Pool.Name = "by-hand" }, "terraform-targets"},
	} {
		f := onPlatform(facts.EKS)
		c.edit(&f)
		_, problems := Decide(f)
		assert.Equal(t, c.want, codes(problems), name)
	}
}

func TestATeardownWaitsUntilMachineControllersWorkersAreGone(t *testing.T) {
	withWorker := func(edit func(*Findings)) string {
		f := healthy(2)
		f.Kubernetes.Facts.Members[1].Pool.Platform = facts.MachineController
		f.Nodes[1].Member.Pool.Platform = facts.MachineController
		edit(&f)
		_, problems := Decide(f)
		return codes(problems)
	}
	leaveOut := func(f *Findings) { f.Spec.Nodes, f.Nodes = []spec.Node{{Address: ip(0)}}, f.Nodes[:1] }
	assert.Equal(t, "node-in-pool", withWorker(func(*Findings) {}))
	assert.Equal(t, "node-in-pool", withWorker(leaveOut))
	assert.Equal(t, "node-in-pool", withWorker(func(f *Findings) { skipping(f, "purge") }))
	assert.Equal(t, "node-in-pool", withWorker(func(f *Findings) { f.Live = true }))
	assert.Empty(t, withWorker(func(f *Findings) { leaveOut(f); f.BeforeApply = true }))
}

func TestANodeThatASourceLeavesOutIsToBeAddedThere(t *testing.T) {
	f := healthy(2)
	f.Spec.Nodes, f.Spec.NodesFrom, f.Source.Facts.Nodes, f.Nodes = nil, "/hosts", []spec.Node{{Address: ip(0)}}, f.Nodes[:1]
	_, problems := Decide(f)
	require.Equal(t, "n1 node-left-out", codes(problems))
	assert.Contains(t, problems[0].Fix, "add it to /hosts")
}

func TestAFailedLoginToAPoolsNodeAdvisesScopeNone(t *testing.T) {
	f := onPlatform(facts.GKE)
	f.Spec.Purge.Scope, f.Nodes[0].Scan.Problems = "", failing(spec.CodeSSHTimeout)
	_, problems := Decide(f)
	require.Equal(t, "n0 ssh-timeout", codes(problems))
	assert.Contains(t, problems[0].Fix, "purge: {scope: none}")
}

func TestAResumeMayNotBeginToContactHosts(t *testing.T) {
	p := accepted(t, onPlatform(facts.EKS))
	s := p.Spec
	s.Purge.Scope = ""
	_, err := p.Amend(s, Skips{}, nothingFinished)
	assert.ErrorContains(t, err, "no longer none")
}

func TestControllersAreUninstalledOnlyAfterTheirWork(t *testing.T) {
	steps := func(f Findings, controller bool) []spec.Step {
		f.Kubernetes.Facts.Outside.Balancers.Add(spec.External{Name: "shop/web"})
		f.Kubernetes.Facts.Outside.BalancerController = controller
		f.Terraform.Facts.Changes = append(f.Terraform.Facts.Changes, facts.Change{Address: "helm_release.all", Action: facts.ActionDelete, InCluster: true})
		f.Spec.Hooks = []spec.Hook{{Name: "backup", Before: spec.BeforeDrain, On: spec.OnWorker}, {Name: "dump", Resource: "helm_release.all"}}
		all := accepted(t, f).Steps
		return all[:slices.Index(all, spec.StepCordon)]
	}
	assert.Equal(t, []spec.Step{"dump", "release", "balancers", "backup"}, steps(onPlatform(facts.GKE), false))
	assert.Equal(t, []spec.Step{"dump", "balancers", "release", "backup"}, steps(onPlatform(facts.EKS), true))
	assert.Equal(t, []spec.Step{"dump", "balancers", "backup", "sundown.karpenter", "release"}, steps(withKarpenter(), false))
}

func TestKarpentersMachinesGoByTheirPoolsApproval(t *testing.T) {
	f := withKarpenter()
	p := accepted(t, f)
	assert.Equal(t, unexaminedWith+"Karpenter terminates", machineReasons(p)[1])

	f.Kubernetes.Facts.Outside.NodePools = []string{"default", "gpu"}
	assert.Contains(t, accepted(t, f).Unapproved(p)[0].Message, "delete the NodePool gpu")

	skipping(&f, "sundown.karpenter")
	skipped := accepted(t, f)
	assert.Equal(t, "the step sundown.karpenter is skipped", machineReasons(skipped)[1])
	skipped.Spec.Purge.Scope = spec.ScopeContainers
	assert.Equal(t, []string{"n0"}, NodeNames(skipped.NodesFor(spec.StepPurge)), "a skip must not have a host purged that was never examined")
}

func TestANodeThatKarpenterAddsNeedsNoNewApproval(t *testing.T) {
	pool := facts.Pool{Platform: facts.Karpenter, Name: "default"}
	reviewed, f := accepted(t, withKarpenter()), onPlatform(facts.EKS, pool, pool)
	f.Kubernetes.Facts.Outside = facts.Outside{NodePools: []string{"default"}, Claimed: []string{"cloud:///i-n1", "cloud:///i-n2"}}
	assert.Empty(t, accepted(t, f).Unapproved(reviewed))
	assert.Equal(t, reviewed.Digest(""), accepted(t, f).Digest(""))

	f.Kubernetes.Facts.Outside.Claimed = []string{"cloud:///i-n1"}
	assert.Equal(t, "plan-changed", codes(accepted(t, f).Unapproved(reviewed)), "no NodePool has n2")
}

func TestAStateThatHasLostItsClusterDoesNotDrainAnother(t *testing.T) {
	f := onPlatform(facts.EKS)
	f.Terraform.Facts = facts.Terraform{Lineage: "lineage"}
	f.alsoDestroys("aws_vpc.main")
	accepted(t, f) // the cluster was made elsewhere

	f.Terraform.Facts.LacksCluster = true
	_, problems := Decide(f)
	assert.Equal(t, "not-found", codes(problems))
}

func TestAnAutoscalersMachinesAreReported(t *testing.T) {
	f := onPlatform(facts.EKS, facts.Pool{})
	f.Kubernetes.Facts.Outside.Autoscaler = true
	kept := func(p Plan) []string {
		return lists.Map(p.WithUnknownMachines(spec.Externals{}, Progress{}).Kept, func(e spec.External) string { return e.Name })
	}
	p := accepted(t, f)
	p.Outside.NewNodes = []facts.Member{{Name: "in-the-group", Pool: f.Nodes[0].Member.Pool}, {Name: "stray"}}
	assert.Equal(t, []string{"n1", "stray"}, kept(p))

	f.Terraform.Facts.NodeGroups = append(f.Terraform.Facts.NodeGroups, facts.NodeGroup{Address: "aws_autoscaling_group.workers"})
	f.alsoDestroys("aws_autoscaling_group.workers")
	p = accepted(t, f)
	assert.Empty(t, kept(p))
	assert.Contains(t, machineReasons(p)[1], "may go with the machine: Terraform destroys aws_autoscaling_group.workers")
}

// leaving decides a run in which the cluster stays.
func leaving(f Findings, goal Goal, named ...string) (Plan, []spec.Problem) {
	f.Goal, f.Named = goal, named
	f.ChooseLeavingNodes()
	return Decide(f)
}

func TestNoSingleNodeLeavesAPool(t *testing.T) {
	f := withKarpenter()
	f.Terraform.Facts.Changes = nil
	for _, node := range []string{"n0", "n1"} {
		p, problems := leaving(f, RemoveNode, node)
		assert.Equal(t, node+" node-in-pool", codes(problems))
		assert.Empty(t, Machines(p.Nodes), "the whole group must not pass for the node's machine")
	}

	f.Terraform.Facts.Machines = []facts.Machine{{Address: "vm.bastion", Addresses: []string{ip(99)}}}
	f.alsoDestroys("vm.bastion")
	_, problems := leaving(f, Apply)
	assert.Empty(t, problems)
	f.alsoDestroys(theGroup)
	_, problems = leaving(f, Apply)
	assert.Equal(t, "n0 node-in-pool", codes(problems))
}

// onTalos has three control-plane nodes and the worker n3, on bare metal. Destroying the configuration of the last two resets them.
func onTalos() Findings {
	f := onPlatform(facts.Talos, make([]facts.Pool, 3)...)
	for i := range f.Kubernetes.Facts.Members {
		m := &f.Kubernetes.Facts.Members[i]
		if m.Pool, m.ProviderID, m.Talos = (facts.Pool{}), "", true; i < 3 {
			m.Installer, m.ControlPlane, m.Etcd = facts.ByKubeadm, true, true
		}
	}
	f.Terraform.Facts.NodeGroups, f.Terraform.Facts.Changes, f.Nodes = nil, nil, f.Discovered()
	f.Terraform.Facts.TalosResets = []facts.TalosReset{{Address: "talos.n2", Node: ip(2)}, {Address: "talos.n3", Node: ip(3)}}
	return f
}

func TestAResetOfTalosLosesTheNodesData(t *testing.T) {
	f := onTalos()
	f.alsoDestroys(theCluster, "talos.n2", "talos.n3")
	reasons := machineReasons(accepted(t, f))
	assert.Equal(t, "no machine in Terraform's state matches the node", reasons[1])
	assert.Contains(t, reasons[2], "not examined: all that it holds goes in Terraform's reset of Talos")
}

func TestAResetThatMatchesNoNodeCouldBeAnyNodes(t *testing.T) {
	f := onTalos()
	f.Terraform.Facts.TalosResets[1].Node = "worker.example.com"
	f.alsoDestroys("talos.n3")
	p := accepted(t, f)
	assert.Equal(t, []string{"talos.n3"}, p.Unmatched)
	assert.Contains(t, machineReasons(p)[3], "may go with the machine")

	_, problems := leaving(f, Apply)
	assert.Contains(t, codes(problems), "n3 ambiguous")
}

func TestTheResetsOfAnotherTalosClusterAreRefused(t *testing.T) {
	f := onTalos()
	f.Terraform.Facts.Clusters, f.Terraform.Facts.TalosResets = nil, []facts.TalosReset{{Address: "talos.other", Node: ip(99)}}
	f.alsoDestroys("talos.other")
	_, problems := Decide(f)
	assert.Equal(t, "not-found", codes(problems))
}

func TestATalosNodeLeavesWithoutSSH(t *testing.T) {
	f := onTalos()
	f.alsoDestroys("talos.n3")
	p, problems := leaving(f, RemoveNode, "n3")
	require.Empty(t, problems)
	assert.Equal(t, []string{"talos.n3"}, Machines(p.Nodes))

	f.Terraform.Facts.Machines = []facts.Machine{{Address: vm(3), Addresses: []string{ip(3)}}}
	p, problems = leaving(f, Apply)
	require.Empty(t, problems)
	assert.Equal(t, []string{"n3"}, NodeNames(p.NodesFor(spec.StepDrain)), "its machine stays, and is wiped")

	f = onTalos()
	f.alsoDestroys("talos.n2")
	p, problems = leaving(f, RemoveNode, "n2")
	require.Equal(t, "n2 etcd-failed", codes(problems))
	assert.Contains(t, problems[0].Fix, "talosctl etcd leave")
	assert.Empty(t, p.Peers)

	f.Goal = RemoveNode
	skipping(&f, "etcd")
	_, problems = leaving(f, RemoveNode, "n2")
	assert.Empty(t, problems)
}

func TestAnEmptiedStateShowsThatACloudsClusterIsGone(t *testing.T) {
	f := onPlatform(facts.AKS)
	f.Spec.Kubernetes, f.Nodes = &spec.Kubernetes{KubeconfigFrom: "/infra"}, nil
	f.Kubernetes = facts.Finding[facts.Kubernetes]{Facts: facts.Kubernetes{Absent: true}, Problems: failing(spec.CodeKubernetesConfig)}
	f.Terraform.Facts = facts.Terraform{Lineage: "lineage", TargetsMachines: true}
	assert.Empty(t, accepted(t, f).Steps)

	f.Terraform.Facts.TargetsMachines = false
	_, problems := Decide(f)
	assert.Equal(t, "kubernetes-config", codes(problems))
}

func TestAnUnknownPlatformsMachinesAreNotSaidToStay(t *testing.T) {
	const cluster = "digitalocean_kubernetes_cluster.this"
	f := onPlatform(facts.EKS)
	f.Kubernetes.Facts.Members[0].Pool, f.Kubernetes.Facts.Outside.Autoscaler = facts.Pool{}, true
	f.Nodes = f.Discovered()
	f.Terraform.Facts = facts.Terraform{Lineage: "lineage", Changes: []facts.Change{{Address: cluster, Action: facts.ActionDelete, MayHaveMachines: true}}}
	f.alsoDestroys("digitalocean_record.api")
	p := accepted(t, f)
	assert.Equal(t, []string{"not examined: all that it holds may go with the machine: Terraform destroys " + cluster + ", which could have it"}, machineReasons(p))
	kept := p.WithUnknownMachines(spec.Externals{}, Progress{}).Kept
	require.Len(t, kept, 1, "an autoscaler's machine may as well be left running")
	assert.Contains(t, kept[0].Reason, "goes only if it belongs to "+cluster)

	assert.Equal(t, "the run was cancelled", p.Fates(Progress{Cancelled: true})[0].MachineStays)
	p.RecordAttempt(spec.StepDestroy)
	assert.Empty(t, p.Fates(Progress{Cancelled: true})[0].MachineStays)

	f.Terraform.Facts.Changes = f.Terraform.Facts.Changes[1:]
	assert.Equal(t, []string{"no machine in Terraform's state matches the node"}, machineReasons(accepted(t, f)))

	f.Terraform.Facts.Clusters = []facts.ClusterResource{{Address: "rancher2_cluster_v2.this", RancherID: "c-1"}}
	f.alsoDestroys("rancher2_cluster_v2.this")
	assert.Contains(t, machineReasons(accepted(t, f))[0], "may go", "Rancher was not asked which machines are its own")
}

func TestOnlyHooksBeforeTheDrainRunForKarpentersNodes(t *testing.T) {
	f := withKarpenter()
	f.Spec.Hooks = []spec.Hook{
		{Name: "first", Before: spec.BeforeDrain, On: spec.OnWorker},
		{Name: "second", Before: spec.BeforePurge, On: spec.OnWorker},
		{Name: "third", Before: spec.BeforeDestroy, On: spec.OnWorker},
	}
	p := accepted(t, f)
	assert.Equal(t, []string{"n0", "n1"}, NodeNames(p.NodesFor("first")))
	for _, hook := range []spec.Step{"second", "third"} {
		assert.Equal(t, []string{"n0"}, NodeNames(p.NodesFor(hook)))
		assert.Contains(t, p.Skipped(), spec.Skip{Step: hook, Node: "n1", Reason: "Karpenter owns its machine, so only hooks before the drain run for it"})
	}
}

func TestAProviderIDFindsOnlyItsOwnMachine(t *testing.T) {
	const group = "azure:///subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/"
	machines := []facts.Machine{{Address: "named", Name: "vm"}, {Address: "addressed", Addresses: []string{ip(9)}}, {Address: "numbered", IDs: []string{"100"}}}
	for id, want := range map[string][]string{
		"gce://project/europe-west1-b/vm":                                   {"named"},
		group + "virtualMachines/vm":                                        {"named"},
		"talos://metal/" + ip(9):                                            {"addressed"},
		group + "virtualMachineScaleSets/aks-user-vmss/virtualMachines/100": nil,
	} {
		assert.Equal(t, want, MachinesOf([]spec.Node{{Name: "n"}}, []facts.Member{{Name: "n", ProviderID: id}}, machines), id)
	}
}
