package terraform

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

var keyAndStore = resource("key") + resource("store", "input = terraform_data.key.id")

func TestWhatAKeptResourceNeedsGoesOnlyWhenNamed(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.Terraform, twoVMs+keyAndStore+resource("other"))
	f.cfg.Keep = data("store")
	before, found := f.ids(), f.inspect()
	assert.Contains(t, found.Kept, "terraform_data.key")
	f.destroy(found)
	f.lost(before, data("vm[0]", "vm[1]", "other")...)

	f.destroy(f.inspect("terraform_data.key"))
	f.lost(before, data("vm[0]", "vm[1]", "other", "key")...)
}

func TestARetryTakesWhatWasNeededOnlyByWayOfAMachineThatHasGone(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.OpenTofu, resource("network", `provisioner "local-exec" {
    when    = destroy
    command = "test -e fixed"
  }`)+resource("vm", `input = { address = "192.0.2.1", network = terraform_data.network.id }`)+resource("dns", "input = terraform_data.vm.output.address"))
	f.cfg.Keep = data("dns")
	before, found := f.ids(), f.inspect()
	assert.Contains(t, f.failure(found, spec.CodeTerraformFailed).Message, "test -e fixed")
	f.lost(before, "terraform_data.vm")

	f.write("fixed", "")
	f.destroy(found)
	f.lost(before, data("vm", "network")...)
}
