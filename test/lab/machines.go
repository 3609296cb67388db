package lab

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/sundown/sundown/test/lab/statebackend"
	"github.com/sundown/sundown/test/lab/tools"
)

//go:embed infra
var infra embed.FS

// MachinesOptions are all optional.
type MachinesOptions struct {
	OpenTofu    bool // in place of Terraform
	HTTPBackend bool // in place of a local state file
	// Config takes the place of the resources that Machines describes. It may use var.hosts and var.power_off.
	Config string
}

// Machines is an applied Terraform folder. It holds terraform_data.cluster; a module.nodes.terraform_data.vm[i] for
// each host, which depends on the cluster and stops its host when destroyed; and terraform_data.bystander.
type Machines struct {
	Dir     string
	Binary  string                // the path of terraform or tofu
	Backend *statebackend.Backend // with HTTPBackend

	lab       *Lab
	onDestroy atomic.Pointer[func(*Host)]
}

// Machines puts the hosts under Terraform.
func (l *Lab) Machines(hosts []*Host, options MachinesOptions) *Machines {
	l.t.Helper()
	tool := tools.Terraform
	if options.OpenTofu {
		tool = tools.OpenTofu
	}
	folder := fmt.Sprint("infra-", newPort())
	m := &Machines{lab: l, Dir: filepath.Join(l.Dir, folder), Binary: tools.Need(l.t, tool)}
	files, err := fs.Sub(infra, "infra")
	l.must(err)
	l.must(os.CopyFS(m.Dir, files))
	l.WriteFile(folder+"/terraform.tfvars", variables(hosts, m.servePowerSwitch(hosts)))
	if options.Config != "" {
		m.Configure(options.Config)
	}
	if options.HTTPBackend {
		m.Backend = statebackend.New(l.t)
		l.WriteFile(folder+"/backend.tf", m.Backend.Block())
	}
	m.Run("init")
	m.Run("apply", "-auto-approve")
	return m
}

// Configure replaces the folder's resources, and applies nothing.
func (m *Machines) Configure(config string) {
	m.lab.t.Helper()
	m.lab.WriteFile(filepath.Join(filepath.Base(m.Dir), "main.tf"), config)
}

func variables(hosts []*Host, powerOff string) string {
	text := fmt.Sprintf("power_off = %q\nhosts = [\n", powerOff)
	for _, h := range hosts {
		text += fmt.Sprintf("  { name = %q, address = %q },\n", h.Name, h.Address)
	}
	return text + "]\n"
}

// servePowerSwitch plays the hypervisor, and returns the start of the command that calls it.
func (m *Machines) servePowerSwitch(hosts []*Host) string {
	m.lab.t.Helper()
	mux := http.NewServeMux()
	for _, h := range hosts {
		mux.HandleFunc("/power-off/"+h.Name, func(_ http.ResponseWriter, r *http.Request) {
			if hook := m.onDestroy.Load(); hook != nil {
				(*hook)(h)
			}
			if r.Context().Err() == nil {
				h.Stop()
			}
		})
	}
	return fmt.Sprintf("'%s/bin/busybox' wget -qO- %s/power-off/", m.lab.system, m.lab.serveAt("127.0.0.1", mux))
}

// OnDestroy sets a hook that runs just before a machine's host is stopped, on a goroutine of its own.
// Terraform waits for it. If Terraform's provisioner is killed meanwhile, the host stays up.
func (m *Machines) OnDestroy(hook func(*Host)) { m.onDestroy.Store(&hook) }

// Run runs Terraform in the folder, and returns its standard output.
func (m *Machines) Run(args ...string) string {
	m.lab.t.Helper()
	cmd := exec.Command(m.Binary, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = m.Dir, &stderr
	cmd.Env = []string{hostPath, "HOME=" + m.lab.Dir, "TMPDIR=" + os.TempDir(), "CHECKPOINT_DISABLE=1", "TF_INPUT=0"}
	out, err := cmd.Output()
	if err != nil {
		m.lab.t.Fatalf("lab: %s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

// Addresses returns the sorted addresses in the state.
func (m *Machines) Addresses() []string {
	m.lab.t.Helper()
	return slices.Sorted(maps.Keys(m.State()))
}

// State returns the id of each address in the state.
func (m *Machines) State() map[string]string {
	m.lab.t.Helper()
	var shown struct {
		Values struct {
			Root shownModule `json:"root_module"`
		}
	}
	m.lab.must(json.Unmarshal([]byte(m.Run("show", "-json")), &shown))
	ids := map[string]string{}
	shown.Values.Root.collect(ids)
	return ids
}

type shownModule struct {
	Resources []struct {
		Address string
		Values  struct{ ID string }
	}
	Children []shownModule `json:"child_modules"`
}

func (m shownModule) collect(ids map[string]string) {
	for _, r := range m.Resources {
		ids[r.Address] = r.Values.ID
	}
	for _, child := range m.Children {
		child.collect(ids)
	}
}
