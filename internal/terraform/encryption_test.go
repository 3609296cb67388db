package terraform

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

const passphrase = "a passphrase for this test"

// The plan blocks leave plans in the clear, as someone has it who is still moving to encryption.
const (
	encryptionInHCL = `
key_provider "pbkdf2" "k" {
  passphrase = %s
  iterations = 200000
}
method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
method "unencrypted" "none" {}
state { method = method.aes_gcm.m }
plan { method = method.unencrypted.none }
`
	encryptionInJSON = `{"key_provider": {"pbkdf2": {"k": {"passphrase": %q, "iterations": 200000}}},
"method": {"aes_gcm": {"m": {"keys": "${key_provider.pbkdf2.k}"}}, "unencrypted": {"none": {}}},
"state": {"method": "method.aes_gcm.m"}, "plan": {"method": "method.unencrypted.none"}}`
)

// watchDisk has the names of files that hold a state or a plan in the clear appended to "../plain", before and after each command.
// A plan is a zip archive, whose members' names are not compressed.
func (f *folder) watchDisk() {
	f.wrap(fmt.Sprintf(`look() {
  grep -rlas -D skip -e '"attributes"' -e tfstate-prev %[1]s %[2]s/sundown-terraform-* >> %[1]s/../plain
  find %[2]s -name saved.tfplan -size +0 >> %[1]s/../plans
}
look; $real "$@"; status=$?; look; exit $status`, f.cfg.Dir, os.TempDir()))
}

func (f *folder) assertNothingWasPlain() {
	assert.Empty(f, f.read("../plain"))
	assert.NotEmpty(f, f.read("../plans"))
	assert.Contains(f, f.read("terraform.tfstate"), "encrypted_data")
}

func TestAnEncryptedStateIsNeverOnDiskInTheClear(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	f := written(t, tools.OpenTofu, threeNodes+`variable "phrase" {}`)
	f.write("encryption.tf", "terraform {\nencryption {"+fmt.Sprintf(encryptionInHCL, "var.phrase")+"}\n}")
	f.write("../secret.tfvars", fmt.Sprintf("phrase = %q", passphrase))
	f.cfg.VarFiles = []string{f.path("../secret.tfvars")}
	const variables = "-var-file=../secret.tfvars"
	f.run("apply", "-auto-approve", variables)
	want := f.idsIn([]byte(f.run("state", "pull", variables)))
	f.watchDisk()

	f.destroy(f.inspect(vms[1]))

	f.assertNothingWasPlain()
	for _, address := range data("dns[1]", "port[1]", "vm[1]") {
		assert.Contains(t, f.read("destroyed"), want[address])
		delete(want, address)
	}
	assert.Len(t, strings.Fields(f.read("destroyed")), 3)
	assert.Equal(t, want, f.idsIn([]byte(f.run("state", "pull", variables))))
}

func TestAMissingKeyIsRefusedWithoutQuotingTheCode(t *testing.T) {
	t.Parallel()
	f := written(t, tools.OpenTofu, `variable "phrase" {} # was hunter2`)
	f.write("encryption.tf", "terraform {\nencryption {"+fmt.Sprintf(encryptionInHCL, "var.phrase")+"}\n}")
	f.run("apply", "-auto-approve", "-var=phrase="+passphrase)

	p := f.refusal(spec.CodeTerraformConfig)
	assert.Contains(t, p.Message, "var.phrase")
	assert.NotContains(t, p.Message, "hunter2")

	f.write("terraform.tfvars", `phrase = "another passphrase altogether"`)
	assert.Contains(t, f.refusal(spec.CodeTerraformConfig).Fix, "the state's key")
}

func TestTheFixForAnUnsavedStateWorksOnAnEncryptedOne(t *testing.T) {
	t.Parallel()
	encryption := "terraform {\nencryption {" + fmt.Sprintf(encryptionInHCL, `"`+passphrase+`"`) + "}\n}"
	f := applied(t, tools.OpenTofu, encryption+clusterAndVMs)
	stale := f.read("terraform.tfstate")
	f.run("destroy", "-auto-approve", "-target=terraform_data.vm")
	want := f.ids()
	f.write("errored.tfstate", f.read("terraform.tfstate"))
	f.write("terraform.tfstate", stale)

	command := regexp.MustCompile("`(.*)`").FindStringSubmatch(f.refusal(spec.CodeTerraformUnsaved).Fix)[1]
	f.write("../FOLDER/main.tf", encryption)
	f.write("../FOLDER/terraform.tfstate", f.read("errored.tfstate"))
	shell := exec.Command("sh", "-c", command)
	shell.Dir, shell.Env = f.path(".."), append(os.Environ(), "CHECKPOINT_DISABLE=1")
	out, err := shell.CombinedOutput()

	require.NoError(t, err, string(out))
	assert.Equal(t, want, f.ids())
}

func TestEncryptionThatTheShellSetsUpCoversThePlanToo(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	inHCL := strings.ReplaceAll(fmt.Sprintf(encryptionInHCL, `"`+passphrase+`"`), "\n", "\r\n\r\n")
	t.Setenv("TF_ENCRYPTION", inHCL)
	f := applied(t, tools.OpenTofu, clusterAndVMs)
	f.watchDisk()
	for _, setting := range []string{inHCL, fmt.Sprintf(encryptionInJSON, passphrase)} {
		t.Setenv("TF_ENCRYPTION", setting)
		assert.Equal(t, data("bystander"), changed(f.inspect(data("bystander")...).Changes))
		f.assertNothingWasPlain()
	}
}
