package terraform

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

func TestSparingStartsTerraformOnlyForWhatItNeeds(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := applied(t, tool, clusterAndVMs)
		f.cfg.Keep = data("vm")
		before := f.ids()
		f.wrap(`if test $1 = state; then echo $2; else echo $1; fi >> ../commands`)

		f.destroy(f.inspect("terraform_data.cluster"))

		trial := []string{"version", "pull", "plan", "refresh", "plan", "show"}
		assert.Equal(t, slices.Concat(trial, trial, []string{"pull", "apply", "pull", "push", "pull"}), strings.Fields(f.read("../commands")))
		f.lost(before, "terraform_data.cluster")
	})
}

func TestSparingIsRefusedWhereAnotherOverrideSetsTheBackend(t *testing.T) {
	onBoth(t, func(t *testing.T, tool tools.Tool) {
		f := written(t, tool, clusterAndVMs)
		f.write("~z_override.tf", `terraform {
  backend "local" { path = "theirs.tfstate" }
}`)
		f.run("init")
		f.run("apply", "-auto-approve")
		f.cfg.Keep = data("vm")
		before := f.files()

		assert.Contains(t, f.refusal(spec.CodeTerraformConfig, "terraform_data.cluster").Fix, "rename the override file")
		assert.Equal(t, before, f.files())
	})
}

func TestDeletionsThatBeginDuringASaveShareTheNext(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.Terraform, `resource "terraform_data" "vm" { count = 30 }`)
	found := f.inspect()
	var saves []facts.Statuses
	allBegan, began := make(chan struct{}), map[string]bool{}
	checkpoint := noCheckpoint
	checkpoint.Save = func(statuses facts.Statuses) error {
		if saves = append(saves, statuses); len(saves) > 1 {
			<-allBegan
		}
		return nil
	}

	_, err := Destroy(t.Context(), f.cfg, jobFor(found), checkpoint, func(waiting string) {
		if strings.Contains(waiting, "terraform_data") && !began[waiting] {
			if began[waiting] = true; len(began) == 30 {
				close(allBegan)
			}
		}
	})

	require.NoError(t, err)
	assert.LessOrEqual(t, len(saves), 3, "the queue, the first that began, and the rest")
	assert.Equal(t, slices.Repeat(facts.Statuses{facts.ChangeDestroying}, 30), saves[len(saves)-1])
	assert.Empty(t, f.ids())
}

const keysAndADependent = `
resource "aws_key_pair" "node" {
  count      = 5
  key_name   = "node-${count.index}"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
}
resource "aws_vpc" "dependent" {
  cidr_block = "192.0.2.0/24"
  tags       = { key = aws_key_pair.node[0].id }
}
`

// recordRequests puts a relay before the server, and returns a function that takes the EC2 requests seen since its last call.
func recordRequests(t *testing.T, server string) (relay string, take func() []string) {
	to, err := url.Parse(server)
	require.NoError(t, err)
	var mu sync.Mutex
	var seen []string
	proxy := httputil.NewSingleHostReverseProxy(to)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the server refuses one that is cut short
		r.Body = io.NopCloser(bytes.NewReader(body))
		form, _ := url.ParseQuery(string(body))
		mu.Lock()
		seen = append(seen, form.Get("Action")+" "+form.Get("KeyName.1")+form.Get("KeyName"))
		mu.Unlock()
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s.URL, func() (taken []string) {
		mu.Lock()
		defer mu.Unlock()
		taken, seen = seen, nil
		return taken
	}
}

func TestSparingAsksTheCloudOnlyAboutItsTarget(t *testing.T) {
	t.Parallel()
	f, aws := onAWS(t, keysAndADependent)
	relay, requests := recordRequests(t, aws.URL)
	f.replace("provider.tf", aws.URL, relay)
	f.cfg.Keep = []string{"aws_vpc.dependent"}

	found := f.inspect("aws_key_pair.node[0]")
	assert.Equal(t, []string{"DescribeKeyPairs node-0"}, requests())

	f.destroy(found)
	assert.Equal(t, []string{"DescribeKeyPairs node-0", "DeleteKeyPair node-0"}, requests())
}
