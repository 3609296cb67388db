// Package install_test runs Sundown as it is installed and released. It tests the last commit, not the working tree.
package install_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// preparedVariable hands the folder that prepare.sh filled to the tests, which run in the lab.
const preparedVariable = "SUNDOWN_TEST_INSTALLED"

// The builds come before the lab, which has no network, and which other packages wait for.
func TestMain(m *testing.M) {
	_, noMicromamba := exec.LookPath("micromamba")
	if os.Getenv(preparedVariable) == "" && runtime.GOOS == "linux" && os.Geteuid() == 0 && noMicromamba == nil {
		if err := prepare(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	lab.Main(m)
}

// prepare always uses the same folder, since Go's cache goes by path.
func prepare() error {
	dir, err := filepath.Abs("../../../bin/test/installed")
	if err != nil {
		return err
	}
	if out, err := exec.Command("./prepare.sh", dir).CombinedOutput(); err != nil {
		return fmt.Errorf("%sprepare.sh: %w", out, err)
	}
	return os.Setenv(preparedVariable, dir)
}

func prepared(t *testing.T, path ...string) string {
	t.Helper()
	dir := os.Getenv(preparedVariable)
	if dir == "" {
		tools.Unavailable(t, errors.New("this needs root on Linux, and micromamba"))
	}
	return filepath.Join(dir, filepath.Join(path...))
}

func contents(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(prepared(t, path...))
	require.NoError(t, err)
	return string(text)
}

// layout is where one way of installing puts things.
type layout struct{ root, bin, bash, zsh, fish, manual string }

var (
	installed = layout{"my tools", "bin", "share/bash-completion/completions/sundown",
		"share/zsh/site-functions/_sundown", "share/fish/vendor_completions.d/sundown.fish", ""}
	deb = layout{"deb/usr", "bin", "share/bash-completion/completions/sundown",
		"share/zsh/vendor-completions/_sundown", "share/fish/vendor_completions.d/sundown.fish", "share/doc/sundown"}
	archive = layout{"archive", ".", "completions/sundown.bash", "completions/sundown.zsh", "completions/sundown.fish", "."}
)

func TestTheInstalledCommandDoesTheQuickStart(t *testing.T) {
	t.Parallel()
	bin := prepared(t, installed.root, installed.bin)
	c := lab.New(t).Cluster(2, lab.ClusterOptions{})
	c.Hosts[1].Bystander()
	left := make(chan string, len(c.Hosts))
	c.Machines.OnDestroy(func(h *lab.Host) { left <- fmt.Sprint(h.Name, h.Containers()) })
	r := operator.NewShell(t, c.Dir, c.Env...).ReadBeside(c, "../../../README.md", "Quick start")
	r.Bin = bin

	assert.Regexp(t, `^make install +#`, r.Next("sh"), "as in prepare.sh")
	r.SaveSpec()
	r.RunAndApprove("staging").Exits(0)

	assert.False(t, c.Rancher.Cluster.Exists())
	require.Len(t, left, 2)
	assert.ElementsMatch(t, []string{"node1[]", "node2[etcd]"}, []string{<-left, <-left})
	assert.False(t, c.Hosts[0].Up() || c.Hosts[1].Up())
	assert.Equal(t, []string{"terraform_data.bystander", "terraform_data.cluster"}, c.Machines.Addresses())
}

func TestTheReleasedCommandPurgesAHost(t *testing.T) {
	t.Parallel()
	for _, release := range []layout{deb, archive} {
		program := prepared(t, release.root, release.bin, "sundown")
		l := lab.New(t)
		h := l.Host()
		h.LeftoverPod("web")
		h.Bystander()
		purge := exec.Command(program, "purge", "--yes", "-i", l.KeyFile, "--known-hosts", l.KnownHosts, "rke@"+h.Address)
		operator.NewShell(t, l.Dir).Spawn(purge).Wait().Exits(0)
		assert.Equal(t, []string{"etcd"}, h.Containers(), release.root)
	}
}

func TestEachWayGivesBothProgramsWithTheirVersionAndCompletions(t *testing.T) {
	sh := operator.NewShell(t, t.TempDir())
	for _, l := range []layout{installed, deb, archive} {
		output := func(program string, args ...string) string {
			return sh.Spawn(exec.Command(prepared(t, l.root, l.bin, program), args...)).Wait().Exits(0).Stdout
		}
		for _, program := range []string{"sundown", "sundown-worker"} {
			assert.Equal(t, program+" version "+contents(t, "commit"), output(program, "--version"))
		}
		for shell, file := range map[string]string{"bash": l.bash, "zsh": l.zsh, "fish": l.fish} {
			assert.Equal(t, output("sundown", "completion", shell), contents(t, l.root, file))
		}
	}
}

func TestAReleaseHoldsTheManualAndNoUntrackedFile(t *testing.T) {
	for _, l := range []layout{deb, archive} {
		assert.FileExists(t, prepared(t, l.root, l.manual, "docs/spec.md"))
		assert.FileExists(t, prepared(t, l.root, l.manual, "deploy/rbac.yaml"))
		assert.NoDirExists(t, prepared(t, l.root, l.manual, "deploy/secrets"))
	}
}

func TestUninstallTakesOnlyWhatWasInstalled(t *testing.T) {
	assert.Equal(t, "bin/bystander\n", contents(t, "left-by-uninstall"))
}

func TestPackageVersionsSortAsTheCommitsDo(t *testing.T) {
	lab.New(t) // or skip: where the lab runs, there is dpkg
	earlier := "0"
	for _, described := range []string{"9abcdef", "9abcdef-dirty", "v1.0.0-rc.1", "v1.0.0-rc.1-2-gfedcba9", "v1.0.0", "v1.0.0-2-gfedcba9", "v1.0.0-10-g0123abc-dirty", "v1.0.1"} {
		out, err := exec.Command("make", "-s", "--no-print-directory", "-C", "../../..", "--eval", "show:; @echo $(PACKAGE_VERSION)", "show", "VERSION="+described).Output()
		require.NoError(t, err)
		version := strings.Replace(strings.TrimSpace(string(out)), "-", "~", 1) // as GoReleaser writes a pre-release
		assert.NoError(t, exec.Command("dpkg", "--compare-versions", earlier, "lt", version).Run(), "%s < %s", earlier, version)
		earlier = version
	}
}
