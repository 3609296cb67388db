package moto

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"github.com/stretchr/testify/require"
)

// LoadBalancer is one of Elastic Load Balancing's.
type LoadBalancer struct {
	Name    string   `xml:"LoadBalancerName"`
	ARN     string   `xml:"LoadBalancerArn"`
	DNSName string   `xml:"DNSName"`
	Subnets []string `xml:"AvailabilityZones>member>SubnetId"`
}

// LoadBalancers lists the region's.
func (s *Server) LoadBalancers(region string) []LoadBalancer {
	s.t.Helper()
	var found struct {
		All []LoadBalancer `xml:"DescribeLoadBalancersResult>LoadBalancers>member"`
	}
	require.NoError(s.t, xml.Unmarshal(s.ELB(region, "Action=DescribeLoadBalancers"), &found))
	return found.All
}

// ELB is Query for version 2 of Elastic Load Balancing.
func (s *Server) ELB(region, form string) []byte {
	s.t.Helper()
	return s.Query(region, "elasticloadbalancing", form+"&Version=2015-12-01")
}

// EKSClusters returns the names of the region's.
func (s *Server) EKSClusters(region string) []string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.URL+"/clusters", nil)
	require.NoError(s.t, err)
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=testing/20260101/"+region+"/eks/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer func() { _ = response.Body.Close() }()
	require.Equal(s.t, http.StatusOK, response.StatusCode)
	var found struct{ Clusters []string }
	require.NoError(s.t, json.NewDecoder(response.Body).Decode(&found))
	return found.Clusters
}

var clusterCA = regexp.MustCompile(`("certificateAuthority":\s*\{"data":\s*")[^"]*`)

const dependencyViolation = `<Response><Errors><Error><Code>DependencyViolation</Code>` +
	`<Message>The subnet '%s' has dependencies and cannot be deleted.</Message></Error></Errors><RequestID>0</RequestID></Response>`

// WithEKS returns this moto at another URL, where it does two things that AWS does and moto does not. Its
// EKS clusters have a real CA, which is this one, and a subnet cannot be deleted while a load balancer is in it.
func (s *Server) WithEKS(region, caPEM string) *Server {
	s.t.Helper()
	target, err := url.Parse(s.URL)
	require.NoError(s.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(r *http.Response) error {
		body, err := io.ReadAll(r.Body)
		body = clusterCA.ReplaceAll(body, []byte("${1}"+base64.StdEncoding.EncodeToString([]byte(caPEM))))
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.Header.Set("Content-Length", strconv.Itoa(len(body)))
		return err
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A request that is cut off, or is no form, is moto's to answer.
		body, _ := io.ReadAll(r.Body)
		form, _ := url.ParseQuery(string(body))
		holds := func(b LoadBalancer) bool { return slices.Contains(b.Subnets, form.Get("SubnetId")) }
		if form.Get("Action") == "DeleteSubnet" && slices.ContainsFunc(s.LoadBalancers(region), holds) {
			http.Error(w, fmt.Sprintf(dependencyViolation, form.Get("SubnetId")), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}))
	s.t.Cleanup(front.Close)
	withEKS := *s
	withEKS.URL = front.URL
	return &withEKS
}
