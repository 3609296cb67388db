package terraform

import (
	"strings"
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

func TestOfWhatIsNeededOnlyTheClusterAndMachinesGo(t *testing.T) {
	const cluster, key, disk, vm = "rancher2_cluster.c", "module.n.aws_kms_key.k", "module.n.aws_ebs_volume.root", "module.n.aws_instance.vm"
	viaVM := strings.Join([]string{"", cluster, key, disk, vm, ""}, " ")
	st := stateOf(t, cluster+` {"id":"c-1"}`, `helm_release.ingress `+cluster+` {"id":"ingress"}`,
		`module.n[0].aws_kms_key.k {"arn":"arn:the-key"}`, `module.n[0].aws_ebs_volume.root {"id":"vol-root"}`,
		`module.n[0].aws_instance.vm `+cluster+" "+key+" "+disk+` {"id":"i-0","private_ip":"192.0.2.1"}`,
		`aws_route53_record.api helm_release.ingress`+viaVM+`{"records":["192.0.2.1"]}`,
		`aws_ebs_snapshot.s`+viaVM+`{"kms_key_id":"arn:the-key"}`)
	for _, c := range []struct{ targets, keep, withheld string }{
		{"", "aws_route53_record.api", ""},
		{"", "aws_ebs_snapshot.s", "module.n[0].aws_ebs_volume.root module.n[0].aws_kms_key.k"},
		{"", "module.n[0].aws_instance.vm", "module.n[0].aws_ebs_volume.root module.n[0].aws_kms_key.k"},
		{"module.n[0]", "", "module.n[0].aws_kms_key.k"},
		{"module.n module.n[0].aws_kms_key.k", "aws_ebs_snapshot.s", "module.n[0].aws_ebs_volume.root"},
		{"module.n", "", ""}, // refused as overreach
	} {
		sel := selectionOf(t, st, spec.Terraform{All: c.targets == "", Targets: strings.Fields(c.targets), Keep: strings.Fields(c.keep)})
		assert.Equal(t, c.withheld, strings.Join(addresses(sel.withheld()), " "), "%+v", c)
	}
}

func TestARetryTakesWhatWasNeededOnlyByWayOfAMachineThatHasGone(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.OpenTofu, resource("network", `provisioner "local-exec" {
    when    = destroy
    command = "test -e mended"
  }`)+resource("vm", `input = { address = "192.0.2.1", network = terraform_data.network.id }`)+resource("dns", "input = terraform_data.vm.output.address"))
	f.cfg.Keep = data("dns")
	before, found := f.ids(), f.inspect()
	f.failure(found, spec.CodeTerraformFailed)
	f.lost(before, "terraform_data.vm")

	f.write("mended", "")
	f.destroy(found)
	f.lost(before, data("vm", "network")...)
}
