package distro

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/sundown/sundown/internal/files"
)

// The data roots of a Docker from a package, and from the snap. A rootless one has its own in each home folder.
const (
	DockerRoot     = "/var/lib/docker"
	snapDockerRoot = "/var/snap/docker/common/var-lib-docker"
	homeDockerRoot = "/.local/share/docker"
)

// DockerRoots are the patterns of the places where Docker stores containers unless it is told otherwise.
var DockerRoots = []string{DockerRoot, snapDockerRoot, "/root" + homeDockerRoot, "/home/*" + homeDockerRoot}

// DockerConfigs are the patterns of the files that can tell it otherwise.
var DockerConfigs = []string{
	"/etc/docker/daemon.json", "/etc/default/docker", "/etc/sysconfig/docker", "/etc/sysconfig/docker-storage", "/etc/conf.d/docker",
	"/usr/lib/systemd/system/docker.service", "/etc/systemd/system/docker.service", "/etc/systemd/system/docker.service.d/*.conf",
	"/var/snap/docker/current/config/daemon.json",
	"/root/.config/docker/daemon.json", "/home/*/.config/docker/daemon.json",
	"/home/*/.config/systemd/user/docker.service", "/home/*/.config/systemd/user/docker.service.d/*.conf",
}

// UsualDockerRoot returns the data root that the Docker which reads this file would have without it.
func UsualDockerRoot(config string) string {
	if home, _, rootless := strings.Cut(config, "/.config/"); rootless {
		return home + homeDockerRoot
	}
	switch {
	case strings.HasPrefix(config, "/var/snap/"):
		return snapDockerRoot
	case path.Ext(config) == ".service" && path.Base(config) != "docker.service":
		return "" // a second daemon cannot share the first one's
	}
	return DockerRoot
}

var (
	// daemon.json is not parsed as a whole, since a mistake in it may be why Docker is off.
	dataRootKey  = regexp.MustCompile(`"(?:data-root|graph)"\s*:\s*("(?:[^"\\]|\\.)*")`)
	dataRootFlag = regexp.MustCompile(`([\s"'=])(?:-g|--graph)([\s"'=])`)
)

// ReadDockerConfig returns the data roots that one of Docker's files sets, and the further files that it names.
func ReadDockerConfig(text string) (roots, configs []string) {
	text = flagText(string(files.Text([]byte(text))))
	for _, match := range dataRootKey.FindAllStringSubmatch(text, -1) {
		root := match[1] // stays in its quotes if they do not parse, and is then no path
		_ = json.Unmarshal([]byte(match[1]), &root)
		roots = append(roots, root)
	}
	roots = append(roots, flagValues("data-root", dataRootFlag.ReplaceAllString(text, "$1--data-root$2"))...)
	return cleanPaths(roots), cleanPaths(flagValues("config-file", text))
}

// cleanPaths leaves out the empty ones, which mean the default.
func cleanPaths(values []string) (paths []string) {
	for _, value := range values {
		if value != "" {
			paths = append(paths, path.Clean(value))
		}
	}
	return paths
}

var dockerFlag = regexp.MustCompile(`(?m)(?:^|[\s"'=])--docker(?:=["']?(?i:true|t|1))?(?:[\s"']|$)`)

// RunsOnDocker reports whether one of d's files makes Docker the runtime of the kubelet, or of etcd.
func RunsOnDocker(d *Distribution, file, text string) bool {
	if d == KubesprayEtcd {
		return removesContainer.MatchString(text)
	}
	c, _ := parseConfig(d, file, text) // ReadSettings reports the error
	for _, endpoint := range c.values("container-runtime-endpoint", "containerRuntimeEndpoint", "cri-socket") {
		if dockerShim.MatchString(endpoint) {
			return true
		}
	}
	return dockerFlag.MatchString(c.flags) || c.sets("docker", "true") || c.sets("container-runtime", "docker")
}
