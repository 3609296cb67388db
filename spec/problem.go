package spec

// Problem is one reason why a run cannot go on, with the way to fix it.
type Problem struct {
	// Node is the node concerned, if it is one node's problem.
	Node string `json:"node"`
	// Code is the kind of problem, for programs and for looking it up.
	Code Code `json:"code"`
	// Message is the cause.
	Message string `json:"message"`
	// Fix is what to do about it.
	Fix string `json:"fix"`
}

func (p Problem) Error() string { return p.Message }

// Code is the kind of a Problem. docs/troubleshooting.md explains each.
type Code string

// Problems with reaching a host.
const (
	CodeSSHNameNotFound Code = "ssh-name-not-found"
	CodeSSHRefused      Code = "ssh-refused"
	CodeSSHTimeout      Code = "ssh-timeout"
	CodeSSHConnection   Code = "ssh-connection"
	CodeSSHConfig       Code = "ssh-config"
	CodeSSHKey          Code = "ssh-key"
	CodeSSHLogin        Code = "ssh-login"
	CodeSSHForwarding   Code = "ssh-forwarding"
	CodeHostKeyUnknown  Code = "host-key-unknown"
	CodeHostKeyChanged  Code = "host-key-changed"
)

// Problems on a host.
const (
	CodeDockerDenied    Code = "docker-denied"
	CodeDockerStopped   Code = "docker-stopped"
	CodeDockerAbsent    Code = "docker-absent"
	CodeDockerReadOnly  Code = "docker-read-only"
	CodeDockerVersion   Code = "docker-version"
	CodeDockerElsewhere Code = "docker-elsewhere"
	CodeShellRequired   Code = "shell-required"
	CodeHostUnsupported Code = "host-unsupported"
	CodeRootRequired    Code = "root-required"
	CodeUnsafeFolder    Code = "unsafe-folder"
	CodeFirewallLockout Code = "firewall-lockout"
	CodeMountStuck      Code = "mount-stuck"
	CodeResidue         Code = "residue"
)

// Problems with what is about to be removed.
const (
	CodeProtected       Code = "protected"
	CodeRancherServer   Code = "rancher-server"
	CodeWrongCluster    Code = "wrong-cluster"
	CodeMixedClusters   Code = "mixed-clusters"
	CodeClusterLive     Code = "cluster-live"
	CodeNotFound        Code = "not-found"
	CodeDataLoss        Code = "data-loss"
	CodeNoNodes         Code = "no-nodes"
	CodeTooLarge        Code = "too-large"
	CodeNodeLeftOut     Code = "node-left-out"
	CodeNodeUnknown     Code = "node-unknown"
	CodeAmbiguous       Code = "ambiguous"
	CodeIdentityChanged Code = "identity-changed"
	CodeNotExpired      Code = "not-expired"
	CodeQuorum          Code = "quorum"
	CodePlanChanged     Code = "plan-changed"
	CodeSignature       Code = "signature"
)

// Problems with Kubernetes.
const (
	CodeKubernetesConfig      Code = "kubernetes-config"
	CodeKubernetesUnreachable Code = "kubernetes-unreachable"
	CodeKubernetesDenied      Code = "kubernetes-denied"
	CodeDrainBlocked          Code = "drain-blocked"
	CodeNotReleased           Code = "not-released"
)

// Problems with taking a node out of a cluster that stays.
const (
	CodeNodeInPool      Code = "node-in-pool"
	CodeNodeHeld        Code = "node-held"
	CodeVolumesAttached Code = "volumes-attached"
	CodeEtcdFailed      Code = "etcd-failed"
)

// Problems with Rancher.
const (
	CodeRancherConfig      Code = "rancher-config"
	CodeRancherUnreachable Code = "rancher-unreachable"
	CodeRancherDenied      Code = "rancher-denied"
	CodeRancherRemoving    Code = "rancher-removing"
)

// Problems with Terraform.
const (
	CodeTerraformConfig        Code = "terraform-config"
	CodeTerraformTargets       Code = "terraform-targets"
	CodeTerraformOverreach     Code = "terraform-overreach"
	CodeTerraformSecondCluster Code = "terraform-second-cluster"
	CodeTerraformPlan          Code = "terraform-plan"
	CodeTerraformFailed        Code = "terraform-failed"
	CodeTerraformLocked        Code = "terraform-locked"
	CodeTerraformUnsaved       Code = "terraform-unsaved"
	CodeTerraformCluster       Code = "terraform-cluster"
	CodeTerraformPartial       Code = "terraform-partial"
)

// Problems with the run itself.
const (
	CodeSource        Code = "source"
	CodeNodeUnchecked Code = "node-unchecked"
	CodeBadInput      Code = "bad-input"
	CodeMissed        Code = "missed"
	CodeRunInProgress Code = "run-in-progress"
	CodeHookFailed    Code = "hook-failed"
	CodeRescueFailed  Code = "rescue-failed"
	CodeInterrupted   Code = "interrupted"
	CodeUnexpected    Code = "unexpected"
)
