package bench

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

// others records when Docker, Kubernetes, Rancher and Terraform are at work. It sees that from outside
// Sundown, so a wait that lasts longer than the work is not put down to them.
type others struct {
	terraformLog string

	mu   sync.Mutex
	seen []span
}

// watchOthers changes the cluster's spec, so that all that Sundown asks of them passes a clock.
func watchOthers(t *testing.T, c *lab.Cluster) *others {
	o := &others{terraformLog: filepath.Join(c.Dir, "terraform.log")}
	c.EditSpec(func(s *spec.Spec) {
		for i, h := range c.Hosts {
			s.Nodes[i].DockerSocket = h.ProxyDocker(func(docker http.Handler) http.Handler { return o.clock("Docker", docker) })
		}
		s.Rancher.URL, s.Rancher.CAFile = o.frontRancher(t, c)
		s.Terraform.Binary = o.wrapTerraform(t, c)
	})
	pods, err := c.Kubernetes.Client.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	go o.clockPods(pods.ResultChan())
	return o
}

func (o *others) ended(what string, began time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.seen = append(o.seen, span{what, began, time.Now()})
}

// clock leaves out watches, which are open while nothing happens.
func (o *others) clock(system string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("watch") {
			defer o.ended(fmt.Sprintf("%s: %s %.70s", system, r.Method, r.URL.Path), time.Now())
		}
		next.ServeHTTP(w, r)
	})
}

// frontRancher also sees the requests to Kubernetes, which go through Rancher.
func (o *others) frontRancher(t *testing.T, c *lab.Cluster) (address, caFile string) {
	target, err := url.Parse(c.Rancher.URL)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.Rancher.CA)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	front := httptest.NewUnstartedServer(o.clock("Rancher", proxy))
	front.EnableHTTP2 = true
	front.StartTLS()
	t.Cleanup(front.Close)
	return front.URL, c.WriteFile("front.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
}

// clockPods counts from when a pod is marked for deletion until it is gone.
func (o *others) clockPods(events <-chan watch.Event) {
	ending := map[types.UID]time.Time{}
	for event := range events {
		pod, ok := event.Object.(*corev1.Pod)
		if !ok || pod.DeletionTimestamp == nil {
			continue
		}
		if _, seen := ending[pod.UID]; !seen {
			ending[pod.UID] = time.Now()
		}
		if event.Type == watch.Deleted {
			o.ended("Kubernetes: end "+pod.Name, ending[pod.UID])
		}
	}
}

func (o *others) wrapTerraform(t *testing.T, c *lab.Cluster) string {
	const script = `#!/bin/bash
began=${EPOCHREALTIME/[.,]}
%q "$@"
status=$?
echo "$began ${EPOCHREALTIME/[.,]} $1" >>%q
exit $status
`
	wrapper := c.WriteFile("clocked/terraform", fmt.Sprintf(script, c.Machines.Binary, o.terraformLog))
	require.NoError(t, os.Chmod(wrapper, 0o700))
	return wrapper
}

// spans returns all that was seen, which must include something of each system.
func (o *others) spans(t *testing.T) []span {
	log, err := os.ReadFile(o.terraformLog)
	require.NoError(t, err)
	var all []span
	for line := range strings.Lines(string(log)) {
		var from, to int64
		var verb string
		_, err := fmt.Sscan(line, &from, &to, &verb)
		require.NoError(t, err)
		all = append(all, span{"Terraform: " + verb, time.UnixMicro(from), time.UnixMicro(to)})
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	all = append(all, o.seen...)
	systems := map[string]bool{}
	for _, s := range all {
		system, _, _ := strings.Cut(s.what, ":")
		systems[system] = true
	}
	require.Equal(t, map[string]bool{"Docker": true, "Kubernetes": true, "Rancher": true, "Terraform": true}, systems)
	return all
}
