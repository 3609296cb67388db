package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatAHookOrAFailedDestroyPrintsHoldsNoSecretAndAnEditWaits(t *testing.T) {
	_, hosts, _ := newHosts(t, 1)
	d := newDesk(t, hosts[0])
	const (
		output, key, hook = "marker4output", "marker4temporal", "http://127.0.0.1:1/services/marker4webhook"
		sundown           = "TEMPORAL_API_KEY=" + key + " SUNDOWN_WEBHOOK_URL=" + hook + " sundown "
		fails             = "env >>inherited; cat printed; exit 1"
	)
	d.write("printed", "saw "+output+" "+key+" "+hook)
	d.write("main.tf", `
output "admin" {
  value     = "`+output+`"
  sensitive = true
}
resource "terraform_data" "vm" {
  provisioner "local-exec" {
    when    = destroy
    command = "`+fails+`"
  }
}`)
	d.write("sundown.yaml", "{name: staging, terraform: {dir: ., all: true}, hooks: [{name: detach, resource: terraform_data.vm, run: '"+fails+"'}]}")
	d.sh("terraform workspace new bystander && terraform apply -auto-approve").Exits(0)
	d.sh("terraform workspace select default && terraform apply -auto-approve").Exits(0)

	for _, flags := range []string{"", "--skip detach"} {
		printed := d.sh(sundown + "destroy --yes --json " + flags).Exits(4).Stdout
		assert.Contains(t, printed, "saw (redacted) (redacted) (redacted)")
		assert.NotContains(t, printed, "marker4")
	}
	d.sh("grep marker4 terraform.tfstate").Exits(1) // the failed destroy dropped the output, so only preflight saw it
	d.sh("grep -r marker4 inherited .local").Exits(1)

	d.sh("sed -i 's/exit 1/touch mended/' main.tf").Exits(0)
	waiting := d.sh(sundown + "destroy --yes </dev/null").Stdout
	assert.Contains(t, waiting, "Terraform's configuration")
	assert.Equal(t, "terraform_data.vm", d.sh("terraform state list; ! test -e mended").Exits(0).Stdout)
	d.sh(sundown + "approve staging --yes").Exits(0)
	assert.Empty(t, d.sh("terraform state list; test -e mended").Exits(0).Stdout)
	assert.Equal(t, "terraform_data.vm", d.sh("TF_WORKSPACE=bystander terraform state list").Exits(0).Stdout)
}
