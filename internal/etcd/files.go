package etcd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// dataFolder is that of k0s, K3s or RKE2.
func dataFolder(installer facts.Installer, layout facts.Layout) string {
	for _, set := range slices.Backward(layout.Settings) {
		if strings.EqualFold(set.Distribution, string(installer)) && set.Variable == facts.DataVariable {
			return set.Value
		}
	}
	if installer == facts.ByK0s {
		return "/var/lib/k0s"
	}
	return "/var/lib/rancher/" + string(installer)
}

// variable returns the last value that an environment file gives to the name.
func variable(env, name string) (value string) {
	for line := range strings.Lines(string(files.Text([]byte(env)))) {
		if key, text, ok := strings.Cut(line, "="); ok && strings.TrimSpace(key) == name {
			value = strings.Trim(strings.TrimSpace(text), `"'`)
		}
	}
	return value
}

// read returns the text of each file. That of a missing one is empty, and so, without root, may be that of another.
func read(ctx context.Context, conn remote.Conn, paths ...string) (text map[string]string, root bool, err error) {
	const functions = `read_files() {
	if [ "$(id -u)" = 0 ]; then say root ''; elif sudo -n cat /dev/null; then say root ''; sudo='sudo -n'; fi
	for file; do say text "$file" "$($sudo cat -- "$file")"; done
}
sudo=`
	answer, err := remote.Query(ctx, conn, remote.Script(functions, append(remote.Call{"read_files"}, paths...)))
	return answer["text"], answer.Has("root", ""), err
}

// readAll is read for where a file's absence decides something.
func readAll(ctx context.Context, conn remote.Conn, paths ...string) (map[string]string, error) {
	text, root, err := read(ctx, conn, paths...)
	if err == nil && !root {
		err = spec.Problem{Code: spec.CodeRootRequired,
			Message: fmt.Sprintf("user %s cannot read %s, which shows whether this host is part of the control plane", conn.Info().User, paths[0]),
			Fix:     "log in as root, or allow sudo without a password"}
	}
	return text, err
}
