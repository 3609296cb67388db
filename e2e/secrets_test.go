package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/spec"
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
	d.sh("terraform apply -auto-approve").Exits(0)

	for _, flags := range []string{"", "--skip detach"} {
		printed := d.sh(sundown + "destroy --yes --json " + flags).Exits(4).Stdout
		assert.Contains(t, printed, "saw (redacted) (redacted) (redacted)")
		assert.NotContains(t, printed, "marker4")
	}
	d.sh("! grep marker4 terraform.tfstate && ! grep -r marker4 inherited .local").Exits(0)

	d.sh("sed -i 's/exit 1/touch mended/' main.tf").Exits(0)
	waiting := d.sh(sundown + "destroy --yes </dev/null").Stdout
	assert.Contains(t, waiting, "Terraform's configuration")
	assert.Equal(t, "terraform_data.vm", d.sh("terraform state list; ! test -e mended").Exits(0).Stdout)
	d.sh(sundown + "approve staging --yes").Exits(0)
	assert.Empty(t, d.sh("terraform state list; test -e mended").Exits(0).Stdout)
}

func TestAHookOnANodeCannotPrintRanchersTokenFromAFile(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	_, key, _ := strings.Cut(w.Rancher.Token, ":")
	w.Hosts[0].Run("echo saw " + key + " >/tmp/printed")
	file := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte(w.Rancher.Token), 0o600))
	w.EditSpec(func(s *spec.Spec) {
		s.Rancher.TokenFile = file
		s.Hooks = []spec.Hook{{Name: "leave", Before: spec.BeforeDrain, Run: "cat /tmp/printed; exit 1"}}
	})
	assert.Contains(t, w.Run("destroy", "--yes").Exits(4).Stderr, "saw (redacted)")
}
