// Package moto runs moto, a mock of AWS, on loopback for the real AWS provider. It needs no lab and no root.
package moto

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/test/lab/tools"
)

// Server is one moto, which ends with its test.
type Server struct {
	URL string
	// PluginDir holds the AWS provider, for `terraform init -plugin-dir`.
	PluginDir string

	t testing.TB
}

var listening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)`)

// Start returns once moto listens.
func Start(t testing.TB) *Server {
	t.Helper()
	// Not t.Setenv, which parallel tests cannot use. Terraform and the provider inherit it.
	require.NoError(t, os.Setenv("AWS_EC2_METADATA_DISABLED", "true"))
	s := &Server{t: t, PluginDir: t.TempDir()}
	installProvider(t, s.PluginDir)

	cmd := exec.CommandContext(t.Context(), tools.Need(t, tools.Moto), "--host", "127.0.0.1", "--port", "0")
	cmd.Env = append(os.Environ(), "MOTO_EC2_LOAD_DEFAULT_AMIS=false")
	log, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it reports only that it was killed
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			s.URL = match[1]
			break
		}
	}
	require.NotEmpty(t, s.URL, "moto ended: %s", &said)
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return s
}

// installProvider puts the real provider behind the relay, which makes each Terraform command many times faster.
func installProvider(t testing.TB, plugins string) {
	t.Helper()
	work := t.TempDir()
	relay := filepath.Join(work, "relay")
	out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", relay, "github.com/sundown/sundown/test/lab/moto/relay").CombinedOutput()
	require.NoError(t, err, "%s", out)

	dir := filepath.Join(plugins, "example.com/lab/aws/1.0.0", runtime.GOOS+"_"+runtime.GOARCH)
	require.NoError(t, os.MkdirAll(dir, 0o700))
	// A script, since each Terraform command takes the checksum of its provider.
	starter := fmt.Sprintf("#!/bin/sh\nexec %s %s %s\n", prose.ShellWord(relay), prose.ShellWord(tools.Need(t, tools.AWSProvider)), prose.ShellWord(work))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "terraform-provider-aws"), []byte(starter), 0o700))
}

// Provider returns the blocks that point the AWS provider at one region of moto. Moto is also its
// proxy, so that a call to a service with no endpoint here fails on loopback.
func (s *Server) Provider(region string) string {
	return fmt.Sprintf(`
terraform {
  required_providers {
    aws = { source = "example.com/lab/aws" }
  }
}
provider "aws" {
  region                      = %[1]q
  access_key                  = "testing"
  secret_key                  = "testing"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  max_retries                 = 1
  http_proxy                  = %[2]q
  https_proxy                 = %[2]q
  no_proxy                    = "127.0.0.1"
  endpoints {
    autoscaling = %[2]q
    ec2         = %[2]q
    eks         = %[2]q
    elbv2       = %[2]q
    iam         = %[2]q
    kms         = %[2]q
    rds         = %[2]q
    route53     = %[2]q
    sts         = %[2]q
  }
}
`, region, s.URL)
}
