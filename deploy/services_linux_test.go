package deploy_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// needsToken can be planned only with the token, byte for byte.
const needsToken = `
variable "token" {
  sensitive = true
  validation {
    condition     = var.token == file("token")
    error_message = "The token is wrong."
  }
}
resource "terraform_data" "machine" {}
resource "terraform_data" "bystander" {}
`

func TestComposesServicesTearDownForTheOwnerAndNobodyElse(t *testing.T) {
	dir, another := setUp(t, openFolder(t)), setUp(t, openFolder(t))
	infra := operator.NewShell(t, t.TempDir(), "CHECKPOINT_DISABLE=1", "TF_VAR_token="+awkwardToken)
	terraform := func(args ...string) string {
		return infra.Spawn(exec.Command(tools.Need(t, tools.Terraform), args...)).Wait().Exits(0).Stdout
	}
	infra.Write("main.tf", needsToken)
	infra.Write("token", awkwardToken)
	terraform("init")
	terraform("apply", "-auto-approve")
	require.NoError(t, os.WriteFile(dir+"/worker.env", []byte("TF_VAR_token="+awkwardToken+"\n"), 0o600))
	spec := fmt.Sprintf("name: staging\nterraform: {dir: %q, targets: [terraform_data.machine]}\n", infra.Home)
	require.NoError(t, os.WriteFile(dir+"/specs/staging.yaml", []byte(spec), 0o600))
	s := newStack(t, compose(t, setUp(t, dir)))

	temporal := s.up()

	user := func(env ...string) *operator.Shell {
		return operator.NewShell(t, t.TempDir(), append(env, "TEMPORAL_ADDRESS="+s.frontend())...)
	}
	owner := user("TEMPORAL_CONFIG_FILE=" + filepath.Join(dir, "tls/client.toml"))
	owner.Run("destroy", "--cluster", "staging", "--detach").Exits(0)

	// The CA's certificate is no secret, so these trust the server, and it is the server that refuses.
	trusting := []string{"TEMPORAL_TLS=true", "TEMPORAL_TLS_SERVER_NAME=temporal", "TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + dir + "/tls/worker/ca.pem"}
	certified := append([]string{"TEMPORAL_TLS_CLIENT_CERT_PATH=" + another + "/tls/worker/cert.pem", "TEMPORAL_TLS_CLIENT_KEY_PATH=" + another + "/tls/worker/key.pem"}, trusting...)
	for _, stranger := range []*operator.Shell{user(), user(trusting...), user(certified...)} {
		assert.Contains(t, stranger.Run("approve", "staging", "--yes").Exits(1).Stderr, "cannot reach Temporal")
	}
	ports := listeningPorts(t, temporal)
	assert.Len(t, ports, 9, "docs/team.md counts them")
	for _, port := range ports {
		assert.ErrorContains(t, callWithoutCertificate(port), "certificate required", "port %d of %v", port, s.ports)
	}
	assert.Equal(t, "terraform_data.bystander\nterraform_data.machine\n", terraform("state", "list"))

	owner.Run("approve", "staging", "--yes").Exits(0)

	assert.Equal(t, "terraform_data.bystander\n", terraform("state", "list"))
	assert.Contains(t, owner.Run("history", "staging").Exits(0).Stdout, "done")
}

// callWithoutCertificate returns the server's verdict, which in TLS 1.3 comes after the handshake.
func callWithoutCertificate(port int) error {
	conn, err := tls.DialWithDialer(&net.Dialer{Timeout: time.Minute}, "tcp", "127.0.0.1:"+strconv.Itoa(port), &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}})
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return err
	}
	_, err = conn.Read(make([]byte, 1))
	return err
}
