package etcd

import (
	"context"
	_ "embed" // for server.sh
	"fmt"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

//go:embed server.sh
var serverScript string

// Server is the host of a K3s or RKE2 server that leaves. Such a server exits when its member is removed, systemd starts
// it again, and it joins as a new member. In a cluster of two, stopping it after that would cost the quorum for good.
type Server struct {
	Hosts Hosts
	Peer
}

// Leave is the package's Leave, but keeps the server from starting again. It cannot stop the server first, whose
// vote the removal may need.
func (s Server) Leave(ctx context.Context, c Cluster, node facts.Member, timeout time.Duration, progress func(string)) (string, error) {
	detail, err := Leave(ctx, held{c, s}, node, timeout, progress)
	if err != nil {
		return "", err
	}
	progress("stopping the server")
	return detail + ", and stopped its server", s.run(ctx, "stop")
}

// held turns off the server's restarts just before its member is removed. They stay off if that
// fails, since a removal that was asked for may still happen.
type held struct {
	Cluster
	server Server
}

func (h held) Remove(ctx context.Context, m facts.EtcdMember) error {
	if err := h.server.run(ctx, "hold"); err != nil {
		return err
	}
	return h.Cluster.Remove(ctx, m)
}

func (s Server) run(ctx context.Context, action string) error {
	var output strings.Builder
	script := fmt.Sprintf(`printf %%s %s | if [ "$(id -u)" = 0 ]; then sh; else sudo -n sh; fi; exit`+"\n", prose.ShellWord("action="+action+"\n"+serverScript))
	status, err := s.Hosts.RunScript(ctx, s.Hosts.Pool, s.Access, s.Pin, script, &output)
	if err != nil || status == 0 {
		return err
	}
	return spec.Problem{Code: spec.CodeEtcdFailed,
		Message: "cannot keep this node's server from joining etcd again: " + prose.Brief(output.String()),
		Fix:     "repair systemctl or sudo on the host, and run the same command again"}
}
