package cli

import (
	"context"
	"fmt"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
)

// unlockKeys asks for passphrases before the run. The keys stay in this process.
func (a *app) unlockKeys(ctx context.Context, s spec.Spec) error {
	var hosts []facts.Access
	for _, n := range plan.Listed(withSourceNodes(ctx, s)) {
		hosts = append(hosts, n.Access)
	}
	if len(hosts) == 0 && (s.Rancher != nil || s.Kubernetes != nil || s.NodesFrom != "") {
		hosts = []facts.Access{{SSH: s.SSH}}
	}
	return a.ssh.Unlock(hosts, func(keyFile string) ([]byte, error) {
		fmt.Fprintf(a.stderr, "Passphrase for %s: ", ui.Text(keyFile))
		defer a.say("")
		return a.readSecret(ctx)
	})
}

// withSourceNodes lists the nodes of nodesFrom, whose keys may need a passphrase before the run begins.
func withSourceNodes(ctx context.Context, s spec.Spec) spec.Spec {
	if s.NodesFrom != "" {
		found, _ := activities.Sources.Nodes(ctx, facts.OriginOf(s, s.NodesFrom)) // preflight reports any fault
		s.Nodes = found.Nodes
	}
	return s
}
