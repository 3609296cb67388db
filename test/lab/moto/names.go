package moto

import (
	"encoding/xml"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// Named returns, sorted, the Name tags of the region's running instances, volumes, subnets and VPCs, and the names
// of the DNS zones and of their A records. A volume that is attached has " (attached)" after its name.
func (s *Server) Named(region string) []string {
	s.t.Helper()
	type tagged struct {
		Tags []struct {
			Key   string `xml:"key"`
			Value string `xml:"value"`
		} `xml:"tagSet>item"`
		Attachments []string `xml:"attachmentSet>item>instanceId"`
	}
	var found struct {
		Instances []tagged `xml:"reservationSet>item>instancesSet>item"`
		Volumes   []tagged `xml:"volumeSet>item"`
		Subnets   []tagged `xml:"subnetSet>item"`
		VPCs      []tagged `xml:"vpcSet>item"`
	}
	for _, kind := range []string{"Instances&Filter.1.Name=instance-state-name&Filter.1.Value.1=running", "Volumes", "Subnets", "Vpcs"} {
		require.NoError(s.t, xml.Unmarshal(s.Query(region, "ec2", "Action=Describe"+kind), &found))
	}
	names := s.dnsNames()
	for _, object := range slices.Concat(found.Instances, found.Volumes, found.Subnets, found.VPCs) {
		for _, tag := range object.Tags {
			if tag.Key == "Name" {
				names = append(names, tag.Value+strings.Repeat(" (attached)", len(object.Attachments)))
			}
		}
	}
	slices.Sort(names)
	return names
}

func (s *Server) dnsNames() (names []string) {
	s.t.Helper()
	var list struct {
		Zones []struct {
			ID   string `xml:"Id"`
			Name string
		} `xml:"HostedZones>HostedZone"`
	}
	require.NoError(s.t, xml.Unmarshal(s.rest(http.MethodGet, "route53", "/2013-04-01/hostedzone"), &list))
	for _, zone := range list.Zones {
		var set struct {
			Records []struct{ Name, Type string } `xml:"ResourceRecordSets>ResourceRecordSet"`
		}
		require.NoError(s.t, xml.Unmarshal(s.rest(http.MethodGet, "route53", "/2013-04-01"+zone.ID+"/rrset"), &set))
		names = append(names, zone.Name)
		for _, record := range set.Records {
			if record.Type == "A" {
				names = append(names, record.Name)
			}
		}
	}
	return names
}

// CreateBucket makes a bucket in us-east-1.
func (s *Server) CreateBucket(name string) {
	s.t.Helper()
	s.rest(http.MethodPut, "s3", "/"+name)
}

// Objects returns the keys in a bucket.
func (s *Server) Objects(bucket string) []string {
	s.t.Helper()
	var list struct {
		Keys []string `xml:"Contents>Key"`
	}
	require.NoError(s.t, xml.Unmarshal(s.rest(http.MethodGet, "s3", "/"+bucket+"?list-type=2"), &list))
	return list.Keys
}

func (s *Server) rest(method, service, path string) []byte {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, nil)
	require.NoError(s.t, err)
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=testing/20260101/us-east-1/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	require.Equal(s.t, http.StatusOK, response.StatusCode, "%s", answer)
	return answer
}
