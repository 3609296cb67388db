package etcd

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

const (
	kubeadmEndpoint = "https://127.0.0.1:2379"
	kubeadmPKI      = "/etc/kubernetes/pki/etcd"
	requestTimeout  = 5 * time.Second
	maxAnswerSize   = 1 << 20
)

// gateway is the JSON API of kubeadm's stacked etcd, dialled from the peer
// itself. Unlike etcdctl, it is there whatever the container runtime.
type gateway struct {
	pool remote.Pool
	Peer
}

func (g gateway) Members(ctx context.Context) (members []facts.EtcdMember, err error) {
	err = g.withClient(ctx, func(ctx context.Context, client *http.Client) (err error) {
		var list memberList
		if err := request(ctx, client, http.MethodPost, kubeadmEndpoint+"/v3/cluster/member/list", "{}", &list); err != nil {
			return err
		}
		members, err = list.members(func(url string) bool {
			var answer struct{ Health string }
			return request(ctx, client, http.MethodGet, url+"/health", "", &answer) == nil && answer.Health == "true"
		})
		return err
	})
	return members, err
}

func (g gateway) Remove(ctx context.Context, m facts.EtcdMember) error {
	return g.withClient(ctx, func(ctx context.Context, client *http.Client) error {
		return request(ctx, client, http.MethodPost, kubeadmEndpoint+"/v3/cluster/member/remove", fmt.Sprintf(`{"ID":"%d"}`, m.ID), new(memberList))
	})
}

func (g gateway) withClient(ctx context.Context, call func(context.Context, *http.Client) error) error {
	return g.explain(g.pool.Reuse(ctx, g.Access, g.Pin.ID.HostKey, func(ctx context.Context, conn remote.Conn) error {
		config, err := credentials(ctx, conn)
		if err != nil {
			return err
		}
		transport := &http.Transport{DialContext: conn.Dial, TLSClientConfig: config, DisableKeepAlives: true}
		return call(ctx, &http.Client{Transport: transport, Timeout: requestTimeout})
	}))
}

// credentials reads the client certificate that kubeadm keeps for health checks. Its key stays in memory.
func credentials(ctx context.Context, conn remote.Conn) (*tls.Config, error) {
	ctx, cancel := context.WithTimeout(ctx, conn.Info().Timeout)
	defer cancel()
	const readFiles = `read_files() { say pem '' "$(if [ -r "$3" ]; then cat "$@"; else sudo -n cat "$@"; fi)"; }`
	answer, err := remote.Run(ctx, conn, remote.Script(readFiles,
		remote.Call{"read_files", kubeadmPKI + "/ca.crt", kubeadmPKI + "/healthcheck-client.crt", kubeadmPKI + "/healthcheck-client.key"}))
	if err != nil {
		return nil, err
	}
	ca, rest := pem.Decode([]byte(answer["pem"][""]))
	pair, err := tls.X509KeyPair(rest, rest)
	roots := x509.NewCertPool()
	if ca == nil || err != nil || !roots.AppendCertsFromPEM(pem.EncodeToMemory(ca)) {
		return nil, spec.Problem{
			Code:    spec.CodeEtcdFailed,
			Message: fmt.Sprintf("user %s cannot read kubeadm's certificates in %s", conn.Info().User, kubeadmPKI),
			Fix: "log in as root, or allow sudo without a password; if kubeadm does not run this etcd, " +
				"take out the node's member, if it has one, with etcdctl member remove, and pass --skip etcd",
		}
	}
	return &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}}, nil
}

func request(ctx context.Context, client *http.Client, method, url, body string, answer any) error {
	r, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	response, err := client.Do(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerSize))
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %d: %s", url, response.StatusCode, text)
	}
	return json.Unmarshal(text, answer)
}
