package e2e_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// desk is a lab host on which the operator works. A hook on the worker runs
// wherever sundown does, and that must not be the machine that runs the tests.
type desk struct {
	t *testing.T
	*lab.Host
}

func newDesk(t *testing.T, h *lab.Host) desk {
	t.Helper()
	d := desk{t, h}
	d.Run("mkdir -p /srv/desk/bin")
	d.install(operator.Program("sundown"), "sundown")
	d.install(tools.Need(t, tools.Terraform), "terraform")
	return d
}

// install copies a program in, since a host sees only the machine's root file system.
func (d desk) install(path, name string) {
	data, err := os.ReadFile(path)
	require.NoError(d.t, err)
	d.WriteFile("/srv/desk/bin/"+name, data, 0o755)
}

func (d desk) write(name, text string) { d.WriteFile("/srv/desk/"+name, []byte(text), 0o700) }

// sh runs a command in the desk's folder, and returns its status with all that it printed.
func (d desk) sh(command string) operator.Result {
	d.t.Helper()
	output := d.Run("cd /srv/desk; export HOME=$PWD PATH=$PWD/bin:$PATH CHECKPOINT_DISABLE=1; status=0; bash -c " +
		prose.ShellWord(command) + " >.output 2>&1 || status=$?; echo $status; cat .output")
	status, text, _ := strings.Cut(output, "\n")
	r := operator.Result{T: d.t, Stdout: text}
	require.NoError(d.t, json.Unmarshal([]byte(status), &r.Code))
	d.t.Logf("$ %s\n%s", command, text)
	return r
}
