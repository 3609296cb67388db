package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// repository is a spec and a Terraform folder, whose state all its checkouts share. Its machines go only while there is no file "stuck".
type repository struct {
	t      *testing.T
	shared string
	spec   string
}

func newRepository(t *testing.T, extra string) *repository {
	t.Parallel()
	r := &repository{t, t.TempDir(), "name: staging\nterraform: {dir: infra, targets: [terraform_data.vm]}\n" + extra}
	r.apply(2)
	return r
}

func (r *repository) checkout(dir string, env ...string) *operator.Shell {
	path := "PATH=" + strings.Join([]string{filepath.Dir(operator.Program("sundown")), filepath.Dir(tools.Need(r.t, tools.Terraform)), r.shared, os.Getenv("PATH")}, ":")
	sh := operator.NewShell(r.t, dir, append(env, "CHECKPOINT_DISABLE=1", path)...)
	require.NoError(r.t, os.MkdirAll(filepath.Join(dir, "infra"), 0o700))
	sh.Write("sundown.yaml", r.spec)
	sh.Write("infra/main.tf", fmt.Sprintf(`
terraform {
  backend "local" { path = "%[1]s/terraform.tfstate" }
}
resource "terraform_data" "vm" {
  count = tonumber(file("%[1]s/count"))
  provisioner "local-exec" {
    when    = destroy
    command = "test ! -e %[1]s/stuck"
  }
}
resource "terraform_data" "bystander" {}`, r.shared))
	return sh
}

func script(sh *operator.Shell, text string) operator.Result {
	return sh.Spawn(exec.Command("bash", "-e", "-c", text)).Wait()
}

// machine is another person's, with a checkout at a path of its own.
func (r *repository) machine() *operator.Shell {
	sh := r.checkout(filepath.Join(r.t.TempDir(), "checkout"))
	script(sh, "terraform -chdir=infra init").Exits(0)
	return sh
}

func (r *repository) write(name, text string) {
	require.NoError(r.t, os.WriteFile(filepath.Join(r.shared, name), []byte(text), 0o700))
}

func (r *repository) apply(machines int) {
	r.write("count", fmt.Sprint(machines))
	script(r.machine(), "terraform -chdir=infra apply -auto-approve").Exits(0)
}

// assertMachines reads the state itself.
func (r *repository) assertMachines(want int) {
	r.t.Helper()
	state, err := os.ReadFile(filepath.Join(r.shared, "terraform.tfstate"))
	require.NoError(r.t, err)
	assert.Equal(r.t, want, strings.Count(string(state), `"index_key"`))
	assert.Contains(r.t, string(state), `"bystander"`)
}

func historyOf(sh *operator.Shell) (history []spec.Report) {
	require.NoError(sh.T, json.Unmarshal([]byte(sh.Run("history", "--json").Exits(0).Stdout), &history))
	return history
}

func TestOnlyTheReviewedPlanRunsAndItsRecordOutlivesARerun(t *testing.T) {
	r := newRepository(t, "hooks: [{name: backup, resource: terraform_data.vm, run: 'echo saved $SUNDOWN_RESOURCE with $API_TOKEN'}]")
	reviewer, runner := r.machine(), r.machine()
	runner.Vars = append(runner.Vars, "GITHUB_ACTOR=deploy-bot", "API_TOKEN=s3cret-of-the-runner", lab.New(t).Host().TakeHooks())
	stale := reviewer.Run("plan", "--json").Exits(0).Report().Plan
	r.apply(3)

	assert.Equal(t, []string{"plan-changed"}, runner.Run("destroy", "--plan", stale, "--json").Exits(3).Problems())
	runner.Run("destroy", "--plan", "").Exits(2)
	r.assertMachines(3)

	shown := reviewer.Run("plan").Exits(0).Stdout
	_, digest, _ := strings.Cut(shown, "Digest: ")
	digest = strings.Fields(digest)[0]
	runner.Run("destroy", "--plan", digest, "--reason", "CHG-1234 ```\n@everyone").Exits(0)
	r.assertMachines(0)
	assert.Contains(t, runner.Run("destroy", "--plan", digest).Exits(0).Stdout, "Nothing to do")

	history := historyOf(runner)
	require.Len(t, history, 3)
	assert.Empty(t, history[0].Phases)
	assert.Equal(t, spec.StatusRefused, history[2].Status)
	assert.Regexp(t, `(?s)nothing to do.* done .*CHG-1234.* refused `, runner.Run("history", "staging").Exits(0).Stdout)
	record := runner.Run("history", "staging", history[1].Run.ID, "--markdown").Exits(0).Stdout
	for _, want := range []string{
		"started by deploy-bot on GitHub Actions (unverified); reason: CHG-1234 ``` @everyone", "plan " + digest + " approved in advance",
		"saved terraform_data.vm[2] with", history[1].Terraform.Identities[2].Identity, "\n````text\n",
	} {
		assert.Contains(t, record, want)
	}
	runner.AssertNoSecrets([]string{"s3cret-of-the-runner"})
}

func TestTwoPeopleSignWithAKeyFileAndAnAgentAndSSHKeygenAgrees(t *testing.T) {
	r := newRepository(t, "approval: {signers: allowed_signers, need: 2}")
	sh := r.machine()
	sh.Vars = append(sh.Vars, "PATH="+filepath.Dir(tools.Need(t, tools.OpenSSH))+":"+script(sh, `printf %s "$PATH"`).Stdout)
	script(sh, `for k in first:ed25519 second:rsa unlisted:ed25519; do ssh-keygen -q -N '' -t ${k#*:} -f ${k%:*}; done
for k in first second; do echo "$k@example.com $(cat $k.pub)"; done >allowed_signers`).Exits(0)

	digest := sh.Run("destroy", "--detach", "--json").Exits(0).Report().Plan
	sh.Run("destroy", "--yes").Exits(4)
	assert.Equal(t, []string{"signature"}, sh.Run("approve", "staging", "--yes", "--json").Exits(3).Problems())
	assert.Equal(t, []string{"signature"}, sh.Run("approve", "staging", "--yes", "-i", "unlisted", "--json").Exits(3).Problems())
	assert.Equal(t, []string{"plan-changed"}, sh.Run("approve", "staging", "--plan", strings.Repeat("0", 32), "-i", "first", "--json").Exits(3).Problems())
	for range 2 {
		assert.Contains(t, sh.Run("approve", "staging", "--plan", digest, "-i", "first").Exits(4).Stderr, "Waiting for 1 signature, from among second@example.com")
	}
	assert.Regexp(t, `staging +waiting .* never +second@example.com`, sh.Run("status", "--all").Exits(0).Stdout)
	r.assertMachines(2)

	script(sh, "ssh-agent -T sh -c 'ssh-add second && rm second && sundown approve staging --yes'").Exits(0)
	r.assertMachines(0)

	approvals := historyOf(sh)[0].Run.Approvals
	require.Len(t, approvals, 2)
	for _, approval := range approvals {
		sh.Write("text", approval.Text)
		sh.Write("signature", approval.Signature)
		assert.Contains(t, approval.Text, digest)
		script(sh, "ssh-keygen -Y verify -n sundown -f allowed_signers -s signature <text -I "+approval.By).Exits(0)
	}
}
