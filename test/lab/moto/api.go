package moto

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// Instances returns the ids of the region's instances that are running.
func (s *Server) Instances(region string) []string {
	s.t.Helper()
	return s.ids(region, "ec2", "Action=DescribeInstances&Filter.1.Name=instance-state-name&Filter.1.Value.1=running")
}

// Living returns the ids of the region's running instances, and of its images, volumes, addresses,
// security groups, subnets, databases and usable keys.
func (s *Server) Living(region string) []string {
	s.t.Helper()
	ids := s.Instances(region)
	for _, kind := range []string{"Images", "Volumes", "Addresses", "SecurityGroups", "Subnets"} {
		ids = append(ids, s.ids(region, "ec2", "Action=Describe"+kind)...)
	}
	return slices.Concat(ids, s.ids(region, "rds", "Action=DescribeDBInstances"), s.keys(region))
}

// Query calls EC2 or RDS with a form such as "Action=DescribeVpcs", and returns the XML.
func (s *Server) Query(region, service, form string) []byte {
	s.t.Helper()
	return s.post(region, service, form, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}})
}

func (s *Server) ids(region, service, form string) []string {
	s.t.Helper()
	var found struct {
		Instances []string `xml:"reservationSet>item>instancesSet>item>instanceId"`
		Images    []string `xml:"imagesSet>item>imageId"`
		Volumes   []string `xml:"volumeSet>item>volumeId"`
		Addresses []string `xml:"addressesSet>item>allocationId"`
		Groups    []string `xml:"securityGroupInfo>item>groupId"`
		Subnets   []string `xml:"subnetSet>item>subnetId"`
		Databases []string `xml:"DescribeDBInstancesResult>DBInstances>DBInstance>DbiResourceId"`
	}
	require.NoError(s.t, xml.Unmarshal(s.Query(region, service, form), &found))
	return slices.Concat(found.Instances, found.Images, found.Volumes, found.Addresses, found.Groups, found.Subnets, found.Databases)
}

// keys leaves out those that were destroyed, which KMS still lists as pending deletion.
func (s *Server) keys(region string) []string {
	s.t.Helper()
	call := func(action, body string, into any) {
		header := http.Header{"Content-Type": {"application/x-amz-json-1.1"}, "X-Amz-Target": {"TrentService." + action}}
		require.NoError(s.t, json.Unmarshal(s.post(region, "kms", body, header), into))
	}
	var list struct{ Keys []struct{ KeyID string } }
	call("ListKeys", "{}", &list)
	var ids []string
	for _, key := range list.Keys {
		var described struct{ KeyMetadata struct{ KeyState string } }
		if call("DescribeKey", `{"KeyId": "`+key.KeyID+`"}`, &described); described.KeyMetadata.KeyState == "Enabled" {
			ids = append(ids, key.KeyID)
		}
	}
	return ids
}

func (s *Server) post(region, service, body string, header http.Header) []byte {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.URL, strings.NewReader(body))
	require.NoError(s.t, err)
	// Moto takes the region and the service from the signature, and checks nothing else in it.
	header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=testing/20260101/"+region+"/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	require.Equal(s.t, http.StatusOK, response.StatusCode, "%s", answer)
	return answer
}
