package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/moto"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

const rightRegion, wrongRegion = awsRegion, "us-east-2"

// account is a Terraform folder that was applied to moto, and a shell there from which the provider takes its region and its key.
type account struct {
	*operator.Shell
	aws *moto.Server
}

func newAccount(t *testing.T, dir, config string) *account {
	a := &account{operator.NewShell(t, dir, "AWS_EC2_METADATA_DISABLED=true", "CHECKPOINT_DISABLE=1", "GOGC="+os.Getenv("GOGC")), moto.Start(t)}
	a.Patience *= 4 // each Terraform command loads the AWS provider, which takes seconds on an idle machine
	a.Vars = append(a.Vars, "PATH="+filepath.Dir(tools.Need(t, tools.Terraform))+":"+os.Getenv("PATH"))
	a.Write("main.tf", regexp.MustCompile(`(?m)^ *(access|secret)_key .*$`).ReplaceAllString(a.aws.Provider(""), "")+config)
	a.in(rightRegion).terraform("init", "-plugin-dir="+a.aws.PluginDir)
	a.terraform("apply", "-auto-approve")
	return a
}

func (a *account) in(region string) *account {
	a.Vars = append(a.Vars, "AWS_REGION="+region, "AWS_ACCESS_KEY_ID=testing", "AWS_SECRET_ACCESS_KEY=testing")
	return a
}

// elsewhere takes the key of another account.
func (a *account) elsewhere() *account {
	role := a.aws.Query(rightRegion, "sts", "Action=AssumeRole&RoleArn=arn:aws:iam::999999999999:role/other&RoleSessionName=other")
	a.Vars = append(a.Vars, "AWS_ACCESS_KEY_ID="+string(regexp.MustCompile(`<AccessKeyId>(.*?)<`).FindSubmatch(role)[1]))
	return a
}

func (a *account) terraform(args ...string) string {
	return a.Spawn(exec.Command(tools.Need(a.T, tools.Terraform), args...)).Wait().Exits(0).Stdout
}

func (a *account) state() string {
	raw, err := os.ReadFile(filepath.Join(a.Home, "terraform.tfstate"))
	require.NoError(a.T, err)
	return string(raw)
}

// id finds that of the resource with this name, which has no count.
func (a *account) id(name string) string {
	return regexp.MustCompile(`(?s)"name": "` + name + `".*?"id": "(.*?)"`).FindStringSubmatch(a.state())[1]
}

// stops asserts that the command ends with this code and these problems, and with AWS and the state as they were.
func (a *account) stops(code int, problems []string, args ...string) spec.Report {
	a.T.Helper()
	state, living := a.state(), a.aws.Living(rightRegion)
	result := a.Run(append(args, "--yes", "--json")...).Exits(code)
	assert.Equal(a.T, problems, result.Problems())
	assert.Equal(a.T, state, a.state())
	assert.ElementsMatch(a.T, living, a.aws.Living(rightRegion))
	assert.Empty(a.T, a.aws.Instances(wrongRegion))
	assert.Empty(a.T, result.Report().Terraform.Destroyed)
	return result.Report()
}

// held keeps a run from its destroy step until holdIn's function is called.
var held = []spec.Hook{{Name: "hold", Before: spec.BeforeDestroy, On: spec.OnWorker, Run: "test -e /tmp/go"}}

func (a *account) holdIn(h *lab.Host) (release func()) {
	a.Vars = append(a.Vars, h.TakeHooks())
	return func() { h.Run("touch /tmp/go") }
}

func TestMachinesThatTheProviderCannotFindAreNeitherForgottenNorCounted(t *testing.T) {
	t.Parallel()
	a := newAccount(t, t.TempDir(), `
resource "aws_instance" "bystander" {
  ami           = "ami-12345678"
  instance_type = "t3.micro"
}
resource "aws_instance" "vm" {
  count         = 2
  ami           = "ami-12345678"
  instance_type = "t3.micro"
}
resource "aws_eip" "spare" {}`)
	a.Write("sundown.yaml", `
name: staging
terraform: {dir: ., targets: [aws_instance.vm, aws_eip.spare]}
hooks: [{name: hold, before: destroy, on: worker, run: test -e /tmp/go}]`)
	release := a.holdIn(lab.New(t).Host())
	// Only since version 6 does the provider record a resource's region, and look there.
	a.Write("terraform.tfstate", regexp.MustCompile(`(?s)"identity": \{.*?\},|"region": "[a-z0-9-]+",`).ReplaceAllString(a.state(), ""))
	vms, notFound := []string{"aws_instance.vm[0]", "aws_instance.vm[1]"}, []string{"not-found"}

	refused := a.in(wrongRegion).stops(3, notFound, "destroy")
	assert.Empty(t, refused.Terraform.Destroy)
	assert.Subset(t, refused.Terraform.NotFound, vms)
	a.stops(3, notFound, "apply")

	a.in(rightRegion).stops(4, []string{"hook-failed"}, "destroy")
	release()
	a.in(wrongRegion).stops(4, notFound, "destroy")

	a.aws.Query(rightRegion, "ec2", "Action=ReleaseAddress&AllocationId="+a.id("spare"))
	done := a.in(rightRegion).Run("destroy", "--yes", "--json").Exits(0)
	assert.Equal(t, []string{a.id("bystander")}, a.aws.Instances(rightRegion))
	report := done.Report()
	assert.Equal(t, "2 destroyed", stepOf(report, spec.StepDestroy, "").Detail)
	assert.Equal(t, vms, report.Terraform.Destroy)
	assert.Equal(t, []string{"aws_eip.spare"}, report.Terraform.NotFound)
	assert.Regexp(t, "not found.*aws_eip.spare", done.Stderr)
}

// An address stands for a machine of a type that Sundown does not know.
func TestThereIsNoOverrideWhileTheHostOfAMachineThatIsNotFoundAnswers(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	host := l.Host()
	a := newAccount(t, l.Dir, `
resource "aws_eip" "bystander" {}
resource "aws_eip" "vm" {}
resource "terraform_data" "found" {}`)
	writeSpec(l, spec.Spec{Hooks: held, Nodes: []spec.Node{{Name: "node1", Address: host.Address, Resources: []string{"aws_eip.vm"}}},
		Terraform: &spec.Terraform{Dir: ".", Targets: []string{"aws_eip.vm", "terraform_data.found"}}})
	up, release := []string{"node1 not-found"}, a.holdIn(l.Host())

	assert.NotContains(t, a.elsewhere().stops(3, up, "destroy", "--missing-ok").Problems[0].Fix, "--")
	a.in(rightRegion).stops(4, []string{"node1 hook-failed"}, "destroy")
	release()
	a.elsewhere().stops(4, up, "destroy", "--missing-ok")

	host.Stop()
	a.aws.Query(rightRegion, "ec2", "Action=ReleaseAddress&AllocationId="+a.id("vm"))
	report := a.in(rightRegion).Run("destroy", "--yes", "--json", "--missing-ok").Exits(0).Report()
	assert.Equal(t, "aws_eip.bystander\n", a.terraform("state", "list"))
	assert.Contains(t, a.aws.Living(rightRegion), a.id("bystander"))
	assert.Equal(t, "1 destroyed", stepOf(report, spec.StepDestroy, "").Detail)
	assert.Equal(t, []string{"what Terraform's provider cannot find: aws_eip.vm"}, report.NotChecked)
}

// To spare the bystander Terraform works on a copy, so after a kill the state still has what has gone.
func TestWhatAnAttemptDestroyedBeforeAKillCountsAndNeedsNoFlag(t *testing.T) {
	t.Parallel()
	a := newAccount(t, t.TempDir(), `
resource "terraform_data" "last" {
  provisioner "local-exec" {
    when    = destroy
    command = "touch began; until test -e go; do sleep 0.1; done"
  }
}
resource "aws_eip" "vm" { depends_on = [terraform_data.last] }
resource "terraform_data" "bystander" { input = aws_eip.vm.id }`)
	a.Write("sundown.yaml", "{name: staging, terraform: {dir: ., targets: [aws_eip.vm, terraform_data.last], keep: [terraform_data.bystander]}}")
	vm, killed := a.id("vm"), a.Start("destroy", "--yes")
	killed.Until("the last resource's turn", func() bool { return files.Exists(filepath.Join(a.Home, "began")) })
	killed.Kill()
	require.False(t, slices.Contains(a.aws.Living(rightRegion), vm))
	require.Equal(t, vm, a.id("vm"))
	a.Write("go", "")

	report := a.Run("destroy", "--yes", "--json").Exits(0).Report()

	assert.Equal(t, "terraform_data.bystander\n", a.terraform("state", "list"))
	assert.Equal(t, "2 destroyed", stepOf(report, spec.StepDestroy, "").Detail)
	assert.Empty(t, report.Terraform.NotFound)
	assert.Empty(t, report.NotChecked)
}

func TestTheReportCountsOnlyWhatWentOverFailuresAndResumes(t *testing.T) {
	t.Parallel()
	a := &account{Shell: operator.NewShell(t, t.TempDir(), "CHECKPOINT_DISABLE=1")}
	a.Write("main.tf", `
resource "terraform_data" "first" { input = terraform_data.stuck.id }
resource "terraform_data" "stuck" {
  input = terraform_data.forgotten.id
  provisioner "local-exec" {
    when    = destroy
    command = "test -e go"
  }
}
resource "terraform_data" "forgotten" {}
resource "terraform_data" "bystander" {}`)
	a.terraform("apply", "-auto-approve")
	a.Write("sundown.yaml", "{name: staging, terraform: {dir: ., all: true, keep: [terraform_data.bystander], binary: "+tools.Need(t, tools.Terraform)+"}}")

	blocked := a.Run("destroy", "--yes", "--json").Exits(4)
	assert.Equal(t, []string{"terraform_data.first"}, blocked.Report().Terraform.Destroyed)
	assert.Contains(t, blocked.Stderr, "destroyed 1 of 3")

	a.terraform("state", "rm", "terraform_data.forgotten")
	a.Write("go", "")
	report := a.Run("destroy", "--yes", "--json").Exits(0).Report()
	assert.Equal(t, "terraform_data.bystander\n", a.terraform("state", "list"))
	assert.Equal(t, "2 destroyed", stepOf(report, spec.StepDestroy, "").Detail)
	assert.Equal(t, []string{"terraform_data.forgotten"}, report.Terraform.NotFound)
}
