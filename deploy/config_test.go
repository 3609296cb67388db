package deploy_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/tools"
)

// project is compose.yaml as Compose resolves it.
type project struct {
	Services map[string]service
	Configs  map[string]struct{ Content string }
}

type service struct {
	Image, User      string
	NetworkMode      string `json:"network_mode"`
	Ports            []port
	Command          []string
	Environment      map[string]string
	Volumes, Configs []mount
}

type port struct {
	HostIP    string `json:"host_ip"`
	Published string
	Target    int
}

type mount struct{ Type, Source, Target string }

// file is the host's file that the container finds at the path in one of its variables.
func (s service) file(t *testing.T, variable string) string {
	t.Helper()
	folder, name := path.Split(s.Environment[variable])
	i := slices.IndexFunc(s.Volumes, func(m mount) bool { return m.Target+"/" == folder })
	require.NotEqual(t, -1, i, "%s names no mounted file", variable)
	return filepath.Join(s.Volumes[i].Source, name)
}

// composeConfig needs no Docker engine.
func composeConfig(t *testing.T, dir string, env ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(tools.Need(t, tools.Compose), "config", "--format", "json")
	cmd.Dir, cmd.Env = dir, append([]string{"HOME=" + dir}, env...)
	return cmd
}

// compose resolves the project in dir, for a shell that has these variables.
func compose(t *testing.T, dir string, env ...string) (p project) {
	t.Helper()
	var warnings strings.Builder
	cmd := composeConfig(t, dir, env...)
	cmd.Stderr = &warnings
	output, err := cmd.Output()
	require.NoError(t, err, warnings.String())
	require.Empty(t, warnings.String())
	// The output is a Compose file again, and so has each $ twice.
	require.NoError(t, json.Unmarshal(bytes.ReplaceAll(output, []byte("$$"), []byte("$")), &p))
	return p
}

// temporalModule returns the version and the source of the server in go.mod.
func temporalModule(t *testing.T) (version, dir string) {
	t.Helper()
	cmd := exec.Command("go", "list", "-m", "-f", "{{.Version}} {{.Dir}}", "go.temporal.io/server")
	cmd.Stderr = os.Stderr
	module, err := cmd.Output()
	require.NoError(t, err)
	version, dir, _ = strings.Cut(strings.TrimSpace(string(module)), " ")
	return version, dir
}
