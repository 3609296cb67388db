package lab

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// cgroups is one group, as its folder in each hierarchy. Every host has one, so that its
// dockerd makes its own groups below it and not at the machine's root.
type cgroups []string

func (c cgroups) String() string { return strings.Join(c, string(filepath.ListSeparator)) }

func ownCgroups() (cgroups, error) {
	const root = "/sys/fs/cgroup"
	list, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	var own cgroups
	for line := range strings.Lines(string(list)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		hierarchy := strings.TrimPrefix(fields[1], "name=")
		if _, err := os.Stat(root + "/unified"); hierarchy == "" && err == nil {
			hierarchy = "unified"
		}
		own = append(own, filepath.Join(root, hierarchy, fields[2]))
	}
	return own, nil
}

func (c cgroups) child(name string) cgroups {
	child := make(cgroups, len(c))
	for i, parent := range c {
		child[i] = filepath.Join(parent, name)
	}
	return child
}

func (c cgroups) create() error {
	for _, dir := range c {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		// A new version 1 cpuset admits no process until it has CPUs and memory.
		for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
			value, err := os.ReadFile(filepath.Join(dir, "..", name))
			if err != nil || !strings.HasPrefix(dir, "/sys/fs/cgroup/cpuset/") {
				continue
			}
			if err := os.WriteFile(filepath.Join(dir, name), value, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// janitor removes the cgroups that it is given, as soon as its input ends and they are empty.
const janitor = `
read -r _
for group; do
  tries=300
  while [ -d "$group" ] && [ $((tries -= 1)) -gt 0 ]; do
    find "$group" -depth -type d -delete 2>/dev/null || sleep .1
  done
done`

// newLabCgroups makes the group that holds all the hosts' groups. Cgroups alone outlast a namespace, so
// their removal is left to a process that also sees this one being killed.
func newLabCgroups() (groups cgroups, remove func(), err error) {
	own, err := ownCgroups()
	if err != nil {
		return nil, nil, err
	}
	groups = own.child("sundown-lab-" + strings.ToLower(rand.Text()[:8]))
	cmd := exec.Command("sh", append([]string{"-c", janitor, "janitor"}, groups...)...)
	cmd.SysProcAttr = ownSession()
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	remove = func() {
		_ = input.Close() // Wait reports what matters
		if err := cmd.Wait(); err != nil {
			fmt.Fprintln(os.Stderr, "lab: remove cgroups:", err)
		}
	}
	if err := groups.create(); err != nil {
		remove()
		return nil, nil, err
	}
	return groups, remove, nil
}
