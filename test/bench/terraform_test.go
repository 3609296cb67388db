package bench

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

const networkPortsAndMachines = `
resource "terraform_data" "network" {}
resource "terraform_data" "port" {
  count = %[1]d
  input = terraform_data.network.id
}
resource "terraform_data" "vm" {
  count = %[1]d
  input = terraform_data.port[count.index].id
}
`

// destroyAll is the contest on a whole state. Its bystander is another workspace of the same folder.
func destroyAll(t *testing.T, resources int) contest {
	pairs := resources / 2
	f := newFolder(t, fmt.Sprintf(networkPortsAndMachines, pairs), "all: true")
	f.Run("workspace", "new", "bystander")
	f.Run("apply", "-auto-approve", "-target=terraform_data.network")
	bystanders := f.State()
	require.Len(t, bystanders, 1)
	f.Run("workspace", "select", "default")

	destroy := func(t *testing.T, cmd *exec.Cmd) usage {
		require.Len(t, f.restore(), 2*pairs+1)
		used := f.timed(t, cmd)
		assert.Empty(t, f.State())
		f.Run("workspace", "select", "bystander")
		assert.Equal(t, bystanders, f.State())
		f.Run("workspace", "select", "default")
		return used
	}
	return contest{
		sundown: func(t *testing.T) usage { return destroy(t, sundown(t, "destroy", "--yes")) },
		rival:   func(t *testing.T) usage { return destroy(t, f.destroy()) },
	}
}

const (
	machinesAndAVolume = `
resource "terraform_data" "vm" { count = %d }
resource "terraform_data" "volume" { input = terraform_data.vm[0].id }
`
	target, dependent = "terraform_data.vm[0]", "terraform_data.volume"
)

// destroyOne is the contest on one instance, whose siblings are the bystanders. Terraform alone cannot spare its dependent.
func destroyOne(t *testing.T, instances int) contest {
	f := newFolder(t, fmt.Sprintf(machinesAndAVolume, instances), fmt.Sprintf("targets: [%q]", target))
	destroy := func(t *testing.T, cmd *exec.Cmd, gone ...string) usage {
		want := f.restore()
		require.Len(t, want, instances+1)
		maps.DeleteFunc(want, func(address, _ string) bool { return slices.Contains(gone, address) })
		used := f.timed(t, cmd)
		assert.Equal(t, want, f.State())
		return used
	}
	return contest{
		sundown: func(t *testing.T) usage { return destroy(t, sundown(t, "destroy", "--yes"), target) },
		rival:   func(t *testing.T) usage { return destroy(t, f.destroy("-target="+target), target, dependent) },
	}
}

// A folder is the Terraform configuration on which both sides take turns.
type folder struct {
	*lab.Machines
	specDir string
}

func newFolder(t *testing.T, config, selection string) folder {
	l := lab.New(t)
	m := l.Machines(nil, lab.MachinesOptions{Config: config})
	l.WriteFile("sundown.yaml", fmt.Sprintf("name: bench\nterraform: {dir: %q, binary: %q, %s}\n", m.Dir, m.Binary, selection))
	return folder{m, l.Dir}
}

// restore makes again what the last turn destroyed, and returns the state.
func (f folder) restore() map[string]string {
	f.Run("apply", "-auto-approve")
	return f.State()
}

func (f folder) destroy(args ...string) *exec.Cmd {
	return exec.Command(f.Binary, append([]string{"-chdir=" + f.Dir, "destroy", "-auto-approve"}, args...)...)
}

func (f folder) timed(t *testing.T, cmd *exec.Cmd) usage {
	return timed(operator.NewShell(t, f.specDir, "CHECKPOINT_DISABLE=1"), cmd)
}
