package etcd

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/netif"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

const (
	localURL       = "https://127.0.0.1:2379"
	localEventsURL = "https://127.0.0.1:2383"
	requestTimeout = 5 * time.Second
)

// api is etcd's gRPC API, dialled from the peer itself. Unlike etcdctl and the JSON gateway, every installer has it.
type api struct {
	pool remote.Pool
	Peer
	installer facts.Installer
	url       string
	// clusterUID, if set, is that of the Kubernetes cluster whose data the peer must hold.
	clusterUID string
}

func (a api) Members(ctx context.Context) (members []facts.EtcdMember, err error) {
	err = a.withClient(ctx, func(ctx context.Context, c client) (err error) {
		members, err = c.members(ctx, a.url)
		return err
	})
	return members, err
}

func (a api) Remove(ctx context.Context, m facts.EtcdMember) error {
	return a.withClient(ctx, func(ctx context.Context, c client) error {
		return c.call(ctx, a.url, func(ctx context.Context, conn *grpc.ClientConn) error {
			_, err := etcdserverpb.NewClusterClient(conn).MemberRemove(ctx, &etcdserverpb.MemberRemoveRequest{ID: m.ID})
			return err
		})
	})
}

func (a api) withClient(ctx context.Context, work func(context.Context, client) error) error {
	return a.explain(a.pool.Reuse(ctx, a.Access, a.Pin.ID.HostKey, func(ctx context.Context, conn remote.Conn) error {
		config, err := clientTLS(ctx, conn, a.installer, a.Pin.Layout)
		if err != nil {
			return err
		}
		c := client{conn, config}
		if err := c.checkHolds(ctx, a.clusterUID); err != nil {
			return err
		}
		return work(ctx, c)
	}))
}

// client makes requests from one host.
type client struct {
	host remote.Conn
	tls  *tls.Config
}

func (c client) call(ctx context.Context, memberURL string, request func(context.Context, *grpc.ClientConn) error) error {
	target, err := url.Parse(memberURL)
	if err != nil {
		return err
	}
	conn, err := grpc.NewClient("passthrough:///"+target.Host, grpc.WithTransportCredentials(credentials.NewTLS(c.tls)),
		grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) { return c.host.Dial(ctx, "tcp", address) }))
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return request(ctx, conn)
}

func (c client) members(ctx context.Context, local string) ([]facts.EtcdMember, error) {
	var list *etcdserverpb.MemberListResponse
	err := c.call(ctx, local, func(ctx context.Context, conn *grpc.ClientConn) (err error) {
		list, err = etcdserverpb.NewClusterClient(conn).MemberList(ctx, &etcdserverpb.MemberListRequest{})
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(list.Members) == 0 {
		return nil, errors.New("its answer lists no member")
	}
	members := make([]facts.EtcdMember, len(list.Members))
	var checks sync.WaitGroup
	for i, m := range list.Members {
		checks.Go(func() {
			healthy := slices.ContainsFunc(m.ClientURLs, func(clientURL string) bool {
				if m.ID == list.Header.GetMemberId() || !isLoopback(clientURL) {
					return c.serves(ctx, clientURL)
				}
				// k0s opens only the peer port to other hosts. A member that answers there, beside one that has a quorum, is in it.
				return c.serves(ctx, local) && slices.ContainsFunc(m.PeerURLs, func(peerURL string) bool { return c.answersPeers(ctx, peerURL) })
			})
			members[i] = facts.EtcdMember{ID: m.ID, Name: m.Name, Addresses: hostsOf(m.PeerURLs), Learner: m.IsLearner, Healthy: healthy}
		})
	}
	checks.Wait()
	return members, nil
}

// serves reports whether the member has no alarm, and answers a read that needs the quorum.
func (c client) serves(ctx context.Context, clientURL string) bool {
	return c.call(ctx, clientURL, func(ctx context.Context, conn *grpc.ClientConn) error {
		status, err := etcdserverpb.NewMaintenanceClient(conn).Status(ctx, &etcdserverpb.StatusRequest{})
		if err != nil {
			return err
		}
		if len(status.Errors) > 0 {
			return errors.New(status.Errors[0])
		}
		_, err = etcdserverpb.NewKVClient(conn).Range(ctx, &etcdserverpb.RangeRequest{Key: []byte("health")})
		return err
	}) == nil
}

// answersPeers asks what the members themselves ask each other.
func (c client) answersPeers(ctx context.Context, peerURL string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, peerURL+"/raft/probing", nil)
	if err != nil {
		return false
	}
	transport := &http.Transport{DialContext: c.host.Dial, TLSClientConfig: c.tls, DisableKeepAlives: true}
	response, err := (&http.Client{Transport: transport, Timeout: requestTimeout}).Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// checkHolds proves whose etcd a host runs, where it has no Kubernetes CA to show that: the cluster's UID is in its data.
func (c client) checkHolds(ctx context.Context, clusterUID string) error {
	if clusterUID == "" {
		return nil
	}
	return c.call(ctx, localURL, func(ctx context.Context, conn *grpc.ClientConn) error {
		found, err := etcdserverpb.NewKVClient(conn).Range(ctx, &etcdserverpb.RangeRequest{Key: []byte("/registry/namespaces/kube-system"), Serializable: true})
		if err != nil {
			return err
		}
		for _, entry := range found.Kvs {
			// A namespace that is encrypted at rest cannot be read here.
			if bytes.Contains(entry.Value, []byte(clusterUID)) || bytes.HasPrefix(entry.Value, []byte("k8s:enc:")) {
				return nil
			}
		}
		return spec.Problem{Code: spec.CodeWrongCluster, Message: fmt.Sprintf("it does not hold the data of the cluster with UID %s", clusterUID),
			Fix: "check the addresses of the etcd hosts in the spec"}
	})
}

func isLoopback(memberURL string) bool {
	return slices.ContainsFunc(hostsOf([]string{memberURL}), netif.IsLoopback)
}
