package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/login"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
)

type purgeOptions struct {
	runOptions
	ssh     spec.SSH
	bastion string
	scope   string
	socket  string
	from    string
}

func newPurge(a *app) *cobra.Command {
	o := purgeOptions{runOptions: runOptions{goal: plan.Teardown}}
	cmd := &cobra.Command{
		Use:   "purge {[USER@]HOST[:PORT]... | --from SOURCE}",
		Short: "Remove what a cluster left on some hosts, with no spec",
		Long: `Purge is destroy for a list of hosts. It stops RKE, RKE2, K3s, k0s or kubeadm
and Rancher's agent, removes their containers, and looks again to verify. With
--scope host it also removes their mounts, network and files, but keeps snapshots
and volumes. With --dry-run it is an audit: what is left, and from which cluster.

To approve, type the number of hosts.

A host whose API server still answers is refused, unless --live is given.`,
		Example: `  sundown purge rke@192.0.2.11 rke@192.0.2.12
  sundown purge --dry-run -i ~/.ssh/rke -J ops@jump.example.com rke@192.0.2.11
  sundown purge --dry-run --from k0sctl.yaml`,
		Args: func(cmd *cobra.Command, hosts []string) error {
			switch {
			case o.from == "":
				return cobra.MinimumNArgs(1)(cmd, hosts)
			case len(hosts) > 0:
				return fault.BadInput("--from names the hosts, so it takes no others", "leave out either the hosts or --from")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, hosts []string) error {
			s, err := o.spec(hosts)
			if err != nil {
				return err
			}
			nodes := s.Nodes
			if o.from != "" {
				if s, nodes, err = withSourceName(cmd.Context(), s); err != nil {
					return a.showSourceProblems(err)
				}
			}
			j, err := o.job(s)
			if err != nil {
				return err
			}
			j.phrase = phrase{strconv.Itoa(len(nodes)), "the number of hosts"}
			if len(o.request.Skip)+len(o.request.Dead) == 0 {
				j.firstLogins = lists.Map(plan.Listed(j.spec), func(n plan.Node) facts.Access { return n.Access })
			}
			return a.runAndShow(cmd.Context(), j)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.ssh.KeyFile, "identity", "i", "", "the private `KEY` file (default: the agent, then the usual key files)")
	flags.StringVar(&o.ssh.KnownHosts, "known-hosts", "", "the `FILE` of trusted host keys (default ~/.ssh/known_hosts)")
	flags.StringVarP(&o.bastion, "jump", "J", "", "reach the hosts through this `BASTION`, as [USER@]HOST[:PORT]")
	flags.StringVar(&o.scope, "scope", string(spec.ScopeContainers), "the `SCOPE` of the removal: containers, or host for mounts, network and files too")
	flags.StringVar(&o.socket, "docker-socket", "", "Docker's socket `PATH` on the hosts (default /var/run/docker.sock)")
	flags.StringVar(&o.from, "from", "", "take the hosts and their logins from this `SOURCE`, as nodesFrom does")
	cmd.MarkFlagsMutuallyExclusive("from", "docker-socket")
	o.addSkipFlag(cmd, "leave a host as it is, written `purge:HOST`", string(spec.StepPurge))
	o.addHostFlags(cmd)
	o.addApprovalFlags(cmd)
	addPlanFlag(cmd, &o.request.Plan)
	return cmd
}

// logInEarly logs in while the embedded server starts. It does not if there is a run that could be resumed, since only that run
// knows which hosts it has skipped, and which keys it has pinned.
func (a *app) logInEarly(j job) {
	if len(j.firstLogins) == 0 || !a.runs.Embedded() {
		return
	}
	if stored, err := runs.HasDatabase(j.Name); j.Request.DryRun || err == nil && !stored {
		a.runs.LogInEarly(j.firstLogins)
	}
}

// spec writes the spec that the arguments stand for, and checks it like any other.
func (o *purgeOptions) spec(hosts []string) (spec.Spec, error) {
	s := spec.Spec{NodesFrom: o.from, SSH: o.ssh, Purge: spec.Purge{Scope: spec.Scope(o.scope)}}
	if s.Purge.Scope == spec.ScopeNone {
		return s, fault.BadInput("a purge with --scope none would do nothing", "write containers or host; to only look at the hosts, add --dry-run")
	}
	for _, text := range hosts {
		l, err := parseLogin(text)
		if err != nil {
			return s, err
		}
		s.Nodes = append(s.Nodes, spec.Node{Address: l.Address, SSH: spec.SSH{User: l.User, Port: l.Port}, DockerSocket: o.socket})
	}
	if o.bastion != "" {
		l, err := parseLogin(o.bastion)
		if err != nil {
			return s, err
		}
		s.SSH.Bastion = &l
	}
	if s.Name = "purge"; len(s.Nodes) > 0 {
		sortNodes(s.Nodes)
		s.Name = purgeName(s.Nodes)
	}
	return checkSpec(s)
}

// withSourceName names a spec after the hosts in its source, and returns them. The spec keeps only the source's path, as its keys may be written there.
func withSourceName(ctx context.Context, s spec.Spec) (spec.Spec, []spec.Node, error) {
	found, err := activities.Sources.Nodes(ctx, facts.OriginOf(s, s.NodesFrom))
	if err != nil {
		return s, nil, err
	}
	sortNodes(found.Nodes)
	s.Name = purgeName(found.Nodes)
	return s, found.Nodes, nil
}

func sortNodes(nodes []spec.Node) {
	slices.SortFunc(nodes, func(a, b spec.Node) int {
		return cmp.Or(strings.Compare(a.Address, b.Address), a.SSH.Port-b.SSH.Port)
	})
}

func parseLogin(text string) (spec.Bastion, error) {
	l, ok := login.Parse(text)
	if !ok {
		return l, fault.BadInput(fmt.Sprintf("%q is not [USER@]HOST[:PORT]", text), "write, say, rke@192.0.2.11, node1:2222 or [2001:db8::1]:2222")
	}
	return l, nil
}

var notInName = regexp.MustCompile(`[^a-z0-9.]+`)

// purgeName depends on the hosts alone, so that another login resumes the same run.
func purgeName(sorted []spec.Node) string {
	sum := sha256.New()
	for _, n := range sorted {
		fmt.Fprintln(sum, strings.ToLower(n.Address), cmp.Or(n.SSH.Port, 22))
	}
	return fmt.Sprintf("purge-%.40s-%x", notInName.ReplaceAllString(strings.ToLower(sorted[0].Address), "-"), sum.Sum(nil)[:4])
}
