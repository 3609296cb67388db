package terraform

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

const readsFiles = `
variable "key_path" {}
variable "zone" { default = "a" }
variable "pin" {
  sensitive = true
}
locals {
  shared = "${path.module}/../shared"
  nodes  = yamldecode(file("nodes.yaml"))
}
module "child" {
  source = "./child"
  extra  = "extra.txt"
}
resource "terraform_data" "vm" {
  count = 1
  input = {
    user_data = templatefile("${local.shared}/boot.tpl", {})
    key       = filebase64(var.key_path)
    own       = file(format("%s/hosts/%02d.conf", path.root, count.index))
    scripts   = [for n in local.nodes : filesha256("${path.module}/${n.script}")]
    manifests = fileset(path.module, "manifests/**/*.{yaml,yml}")
    password  = file("word.txt")
    made      = [fileexists("made.txt"), fileexists("terraform.tfstate")]
  }
  provisioner "local-exec" {
    command = "date > made.txt"
  }
}`

func folderThatReads(t *testing.T) *folder {
	f := written(t, tools.Terraform, readsFiles)
	for name, text := range map[string]string{
		"terraform.tfvars": "key_path = \"keys/a.pub\"\npin = \"1234\"", "nodes.yaml": "- script: setup.sh\n",
		"../shared/boot.tpl": `${file("nested.txt")}`,
		"child/main.tf":      "variable \"extra\" {}\noutput \"o\" { value = file(\"${path.module}/${var.extra}\") }",
		"child/more.tf.json": `{"locals": {"j": "${file(\"${path.module}/json.txt\")}"}}`,
	} {
		f.write(name, text)
	}
	for _, name := range []string{"nested.txt", "hosts/00.conf", "setup.sh", "manifests/a/b.yml", "word.txt", "child/extra.txt", "child/json.txt"} {
		f.write(name, "one")
	}
	f.write("keys/a.pub", readsFiles)
	f.run("init")
	return f
}

func (f *folder) configuration() string {
	tf, err := cli.New(f.cfg, cli.ToDestroy, spec.CodeTerraformPlan, cli.NoProgress)
	require.NoError(f, err)
	return tf.Digest(tf.Config)
}

func TestTheConfigurationIsWhatTerraformReadsAndNothingElse(t *testing.T) {
	t.Parallel()
	f := folderThatReads(t)
	was := f.configuration()
	assert.Equal(t, was, folderThatReads(t).configuration(), "at another path")

	f.run("apply", "-auto-approve")
	f.run("plan", "-out=tfplan")
	for _, name := range []string{"run.log", "out", "sundown.yaml", "keys/b.pub", "manifests/notes.txt", "word.txt", "../shared/other.tpl"} {
		f.write(name, "two")
	}
	f.replace("terraform.tfvars", "1234", "5678")
	f.replace("main.tf", "locals {", "# A comment.\nlocals   {")
	assert.Equal(t, was, f.configuration())

	for _, name := range []string{"nodes.yaml", "../shared/boot.tpl", "nested.txt", "keys/a.pub", "hosts/00.conf", "setup.sh",
		"manifests/a/b.yml", "manifests/new.yaml", "child/extra.txt", "child/json.txt"} {
		f.write(name, f.read(name)+"\n# two")
		now := f.configuration()
		assert.NotEqual(t, was, now, name)
		was = now
	}
	require.NoError(t, os.Remove(f.path("manifests/new.yaml")))
	assert.NotEqual(t, was, f.configuration())
}

func TestAFileThatAResourceWritesIsNoPartOfTheConfiguration(t *testing.T) {
	t.Parallel()
	f := written(t, tools.Terraform, `
resource "local_file" "inventory" { filename = "${path.module}/inventory.ini" }
resource "local_file" "host" {
  count    = 2
  filename = "conf/host-${count.index}.yaml"
}
output "o" { value = [fileexists("inventory.ini"), fileset("conf", "*.yaml")] }`)
	was := f.configuration()
	f.write("inventory.ini", "one")
	f.write(filepath.Join("conf", "host-1.yaml"), "one")
	assert.Equal(t, was, f.configuration())
	f.write(filepath.Join("conf", "mine.yaml"), "one")
	assert.NotEqual(t, was, f.configuration())
}

func TestAnEditAfterThePlanStopsADestroyAndAnApply(t *testing.T) {
	t.Parallel()
	f := written(t, tools.Terraform, clusterAndVMs+`resource "terraform_data" "agent" { input = file("boot.sh") }`)
	f.write("boot.sh", "one")
	found, _, err := InspectApply(t.Context(), f.cfg)
	require.NoError(t, err)
	f.write("boot.sh", "two")
	result, err := Apply(t.Context(), f.cfg, jobFor(found), Pass{}, cli.NoProgress)
	require.NoError(t, err)
	assert.True(t, result.NeedsApproval())
	assert.Empty(t, f.read("terraform.tfstate"))

	found.Configuration = result.Reconfigured
	_, err = Apply(t.Context(), f.cfg, jobFor(found), Pass{}, cli.NoProgress)
	require.NoError(t, err)
	before := f.ids()
	found = f.inspect("terraform_data.vm")
	f.replace("main.tf", "echo ", "touch unapproved; echo ")
	assert.True(t, f.destroy(found).NeedsApproval())
	f.lost(before)
	assert.NoFileExists(t, f.path("unapproved"))

	found.Configuration = "" // as v0.1.0 stored it
	assert.False(t, f.destroy(found).NeedsApproval())
	f.lost(before, vms...)
}
