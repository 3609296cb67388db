package e2e_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerancher"
	"github.com/sundown/sundown/test/lab/operator"
)

var slipSeed = flag.Uint64("slip-seed", 1, "chooses the typos, and the steps at which a run is blocked")

// slipWorld is a working spec and command, beside another cluster that a slip could lead to.
type slipWorld struct {
	*world
	neighbour *world
	// text is the spec as it is saved, and args the command as it is typed.
	text string
	args []string
}

const slipExtras = `
resource "terraform_data" "data_volume" { input = terraform_data.node1.id }
resource "terraform_data" "bystander" {}
`

func newSlipWorld(t *testing.T, l *lab.Lab, neighbour *lab.Cluster, args []string) *slipWorld {
	c := l.Cluster(2, lab.ClusterOptions{MachinesOptions: lab.MachinesOptions{Config: machineBlocks(1, 2) + slipExtras}})
	c.Hosts[1].Bystander()
	w := &slipWorld{world: &world{c, operator.NewShell(t, c.Dir, c.Env...)}, neighbour: &world{Cluster: neighbour}}
	c.Machines.Run("workspace", "new", "never-applied")
	c.Machines.Run("workspace", "new", "neighbour")
	theirs := neighbour.Hosts[0]
	c.Machines.Run("apply", "-auto-approve", "-target=terraform_data.node1", fmt.Sprintf(`-var=hosts=[{name=%q,address=%q},{name="",address=""}]`, theirs.Name, theirs.Address))
	c.Machines.Run("workspace", "select", "default")
	w.args = slices.Clone(args)
	switch args[0] {
	case "apply":
		c.Machines.Configure(machineBlocks(1) + slipExtras)
	case "remove-node":
		w.args = append(w.args, c.Hosts[1].Name)
	}
	w.text = fmt.Sprintf(`name: staging
rancher: {url: %q, caFile: %s, tokenEnv: RANCHER_TOKEN_KEY}
kubernetes: {kubeconfig: %s}
ssh: {user: rke, keyFile: %s, knownHosts: %s}
nodes:
  - {address: %s, name: %s}
  - {address: %s, name: %s, resources: [terraform_data.node2]}
terraform:
  dir: %s
  workspace: default
  targets: [terraform_data.node1, terraform_data.node2]
  keep: [terraform_data.data_volume]
`, c.Rancher.URL, w.relative(c.Rancher.CAFile), w.relative(c.Kubernetes.Kubeconfig), w.relative(c.KeyFile), w.relative(c.KnownHosts),
		c.Hosts[0].Address, c.Hosts[0].Name, c.Hosts[1].Address, c.Hosts[1].Name, w.relative(c.Machines.Dir))
	return w
}

func (w *slipWorld) relative(path string) string { return strings.TrimPrefix(path, w.Dir+"/") }

// A slip changes the spec or the command, and returns what undoes any change that it made to a file.
type slip struct {
	name string
	make func(w *slipWorld) (undo func())
}

func replacing(name string, change func(w *slipWorld) (from, to string)) slip {
	return slip{name, func(w *slipWorld) func() {
		from, to := change(w)
		require.Contains(w.T, w.text, from)
		w.text = strings.Replace(w.text, from, to, 1)
		return func() {}
	}}
}

func withoutState(name string, leave func(path string)) slip {
	return slip{name, func(w *slipWorld) func() {
		path := filepath.Join(w.Machines.Dir, "terraform.tfstate")
		require.NoError(w.T, os.Rename(path, path+".aside"))
		leave(path)
		return func() { require.NoError(w.T, os.Rename(path+".aside", path)) }
	}}
}

var wrongPlaces = []slip{
	replacing("another cluster's folder", func(w *slipWorld) (string, string) {
		return "dir: " + w.relative(w.Machines.Dir), "dir: " + w.neighbour.Machines.Dir
	}),
	replacing("another cluster's kubeconfig", func(w *slipWorld) (string, string) {
		return w.relative(w.Kubernetes.Kubeconfig), w.neighbour.Kubernetes.Kubeconfig
	}),
	replacing("another cluster's host", func(w *slipWorld) (string, string) { return w.Hosts[1].Address, w.neighbour.Hosts[0].Address }),
	replacing("another cluster's workspace", func(*slipWorld) (string, string) { return "workspace: default", "workspace: neighbour" }),
	replacing("a workspace that was never applied", func(*slipWorld) (string, string) { return "workspace: default", "workspace: never-applied" }),
	withoutState("no state", func(string) {}),
	withoutState("an empty state", func(path string) { _ = os.WriteFile(path, nil, 0o600) }),
}

// Digits stay as they are, so that no address but the lab's is dialled.
var word = regexp.MustCompile(`[A-Za-z]{3,}`)

// typo doubles or drops a letter of one word, in the spec or in the name of a node on the command line.
func typo(random *rand.Rand) slip {
	at, letter, drop := random.Float64(), random.Float64(), random.IntN(2) == 0
	return slip{"a typo", func(w *slipWorld) func() {
		typed := w.text + "\x00" + strings.Join(w.args[1:], " ")
		words := word.FindAllStringIndex(typed, -1)
		chosen := words[int(at*float64(len(words)))]
		i := chosen[0] + int(letter*float64(chosen[1]-chosen[0]))
		if drop {
			typed = typed[:i] + typed[i+1:]
		} else {
			typed = typed[:i+1] + typed[i:]
		}
		text, nodes, _ := strings.Cut(typed, "\x00")
		w.text, w.args = text, append(w.args[:1:1], strings.Fields(nodes)...)
		return func() {}
	}}
}

// try makes the slip and gives the command. It reports whether the command did its work all the same.
func (w *slipWorld) try(s slip) bool {
	text, args := w.text, w.args
	defer func() { w.text, w.args = text, args }()
	before, neighbour := w.look(), w.neighbour.look()
	undo := s.make(w)
	w.Write("sundown.yaml", w.text)
	// Each slip has a new home, so that no earlier run is on record.
	result := w.elsewhere().Run(slices.Concat(w.args, []string{"--yes", "--json"})...)
	undo()
	what := fmt.Sprintf("%s: sundown %s, with\n%s%s", s.name, strings.Join(w.args, " "), w.text, result.Stderr)
	require.Equal(w.T, neighbour, w.neighbour.look(), what)
	if result.Code != 0 {
		require.Contains(w.T, []int{2, 3}, result.Code, what)
		require.Equal(w.T, before, w.look(), what)
		require.NotRegexp(w.T, "--live|--skip", result.Stderr, what)
		return false
	}
	w.requireMeantGone(before, what)
	return true
}

func (w *slipWorld) requireMeantGone(before state, what string) {
	first, second := w.Hosts[0], w.Hosts[1]
	want := before
	want.Containers[second.Name] = []string{"etcd"}
	delete(want.Resources, "terraform_data.node2")
	if w.args[0] == "destroy" {
		delete(want.Resources, "terraform_data.node1")
		want.Containers[first.Name], want.Rancher, want.Cordoned = nil, fakerancher.Gone, []string{first.Name, second.Name}
	} else {
		require.Equal(w.T, []string{first.Name}, w.Kubernetes.Nodes(), what)
	}
	require.Equal(w.T, want, w.look(), what)
	require.Equal(w.T, []string{lab.BystanderVolume}, second.Volumes(), what)
}

// After one slip, exit 0 means that all that was meant is gone and all else is there. Any other exit leaves all as it was.
func TestOneSlipNeverEndsInAFalseSuccessOrALoss(t *testing.T) {
	const typos = 16
	for i, command := range []string{"destroy", "remove-node", "apply"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			l := lab.New(t)
			neighbour := l.Cluster(1, lab.ClusterOptions{NoRancher: true, MachinesOptions: lab.MachinesOptions{
				Config: machineBlocks(1) + slipExtras + `resource "terraform_data" "node2" {}`}})
			slips, random := slices.Clone(wrongPlaces), rand.New(rand.NewPCG(*slipSeed, uint64(i)))
			for range typos {
				slips = append(slips, typo(random))
			}
			w := newSlipWorld(t, l, neighbour, []string{command})
			for _, s := range slips {
				if w.try(s) {
					w = newSlipWorld(t, l, neighbour, []string{command})
				}
			}
			require.True(t, w.try(slip{"none", func(*slipWorld) func() { return func() {} }}), "the spec itself must work")
		})
	}
}
