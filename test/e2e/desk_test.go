package e2e_test

import (
	"encoding/json"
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
	d.CopyProgram(operator.Program("sundown"), "/srv/desk/bin/sundown")
	d.CopyProgram(tools.Need(t, tools.Terraform), "/srv/desk/bin/terraform")
	return d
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
