// Package rancher finds a cluster on a Rancher server, deletes it, and waits
// until it is gone. It speaks the v3 API, and the v1 API for what only
// provisioning v2 knows.
//
// Rancher keeps up to two records of a cluster: start at records.go. Inspect serves preflight,
// Delete and AwaitGone a teardown, DeleteNode a node that leaves, and Clusters a sweep.
package rancher

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/netif"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/spec"
)

const (
	defaultTimeout = 30 * time.Minute

	connectTimeout = 5 * time.Second
	answerTimeout  = 10 * time.Second
	requestTimeout = time.Minute
	idleTimeout    = 10 * time.Second
)

// Client talks to one Rancher server about one cluster.
type Client struct {
	server      *url.URL // scheme and host only
	cluster     string   // name or id
	token       string
	tokenSource string // its variable or file, for messages
	ca          []byte
	timeout     time.Duration
	http        *http.Client
}

// New reads the token and the CA. It contacts nothing.
func New(cfg spec.Rancher) (*Client, error) {
	c := &Client{cluster: cfg.Cluster, timeout: cfg.Timeout.Or(defaultTimeout)}
	var err error
	if c.server, err = parseServer(cfg.URL); err != nil {
		return nil, err
	}
	if c.token, c.tokenSource, err = readToken(cfg); err != nil {
		return nil, err
	}
	var roots *x509.CertPool
	if c.ca, roots, err = readCA(cfg.CAFile); err != nil {
		return nil, err
	}
	c.http = newHTTPClient(roots)
	return c, nil
}

// Proxy returns the way to the cluster's API server through Rancher. It uses the
// API token itself, because generating a kubeconfig leaves a new token behind.
func (c *Client) Proxy(id facts.ClusterID) *rest.Config {
	return &rest.Config{
		Host:            c.server.String() + "/k8s/clusters/" + url.PathEscape(id.ID),
		BearerToken:     c.token,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.ca},
		WrapTransport:   func(next http.RoundTripper) http.RoundTripper { return sameServerOnly{c.server, next} },
	}
}

// sameServerOnly keeps requests on one server. client-go follows redirects, and adds
// the token to each request wherever it goes.
type sameServerOnly struct {
	server *url.URL
	next   http.RoundTripper
}

func (t sameServerOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme == t.server.Scheme && r.URL.Host == t.server.Host {
		return t.next.RoundTrip(r)
	}
	if r.Body != nil {
		_ = r.Body.Close()
	}
	return nil, fmt.Errorf("not following a redirect away from %s", t.server)
}

func newHTTPClient(roots *x509.CertPool) *http.Client {
	return &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSClientConfig:       &tls.Config{RootCAs: roots},
			TLSHandshakeTimeout:   connectTimeout,
			ResponseHeaderTimeout: answerTimeout,
			IdleConnTimeout:       idleTimeout,
		},
	}
}

// parseServer drops any path, since people paste the API's or the dashboard's
// address. Its errors leave the text out, which may hold a password.
func parseServer(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || !netif.IsConfidential(u):
		return nil, misconfigured("rancher.url is not an https address", "write it as https://rancher.example.com")
	case u.User != nil:
		return nil, misconfigured("rancher.url holds a login", "take it out, and name the token with rancher.tokenEnv or rancher.tokenFile")
	}
	if u.Scheme == "http" {
		u.Host = strings.ToLower(u.Host) // only in lower case does localhost bypass $HTTP_PROXY, which would see the token
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host}, nil
}

const defaultTokenEnv = "RANCHER_TOKEN_KEY"

var tokenShape = regexp.MustCompile(`^[\w./-]+:[\w.~+/=-]+$`)

func readToken(cfg spec.Rancher) (token, source string, err error) {
	if cfg.TokenFile == "" {
		name := cmp.Or(cfg.TokenEnv, defaultTokenEnv)
		token, source = string(files.Text([]byte(os.Getenv(name)))), "$"+name
	} else {
		text, err := files.ReadText(cfg.TokenFile, files.MaxSmall)
		if err != nil {
			return "", "", misconfigured("cannot read the Rancher token: "+err.Error(), "point rancher.tokenFile at a file that holds only the token")
		}
		token, source = string(text), cfg.TokenFile
	}
	switch token = strings.TrimSpace(token); {
	case token == "":
		return "", "", misconfigured("no Rancher token in "+source, newToken(source))
	case !tokenShape.MatchString(token):
		return "", "", misconfigured(source+" does not hold a Rancher token", "put the whole bearer token there and nothing else, in the form token-abcde:SECRET")
	}
	return token, source, nil
}

// readCA returns nil, which stands for the system's roots, if there is no file.
func readCA(path string) ([]byte, *x509.CertPool, error) {
	if path == "" {
		return nil, nil, nil
	}
	const fix = "point rancher.caFile at Rancher's CA as PEM; it is the setting cacerts"
	bundle, err := files.ReadText(path, files.MaxSmall)
	if err != nil {
		return nil, nil, misconfigured("cannot read Rancher's CA: "+err.Error(), fix)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(bundle) {
		return nil, nil, misconfigured(path+" holds no PEM certificate", fix)
	}
	return bundle, roots, nil
}

// AddToken adds the token to the secrets, both whole and without its name.
func AddToken(secrets secret.Set, cfg spec.Rancher) {
	token, _, _ := readToken(cfg) // what cannot be read here cannot be printed either
	_, key, _ := strings.Cut(token, ":")
	secrets.Add(token)
	secrets.Add(key)
}
