package spec

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// resolvePaths makes every path on this machine absolute, since the process
// that uses a spec may run in another folder than the one that read it.
func (c *checker) resolvePaths(s *Spec, dir string) {
	r := resolver{c, dir}
	if s.Rancher != nil {
		r.path("rancher.tokenFile", &s.Rancher.TokenFile)
		r.path("rancher.caFile", &s.Rancher.CAFile)
	}
	if s.Kubernetes != nil {
		r.path("kubernetes.kubeconfig", &s.Kubernetes.Kubeconfig)
		r.path("kubernetes.kubeconfigFrom", &s.Kubernetes.KubeconfigFrom)
	}
	r.path("nodesFrom", &s.NodesFrom)
	r.ssh("ssh", &s.SSH)
	for i := range s.Nodes {
		r.ssh(item("nodes", i)+".ssh", &s.Nodes[i].SSH)
	}
	if s.Terraform != nil {
		r.terraform(s.Terraform)
	}
	for i := range s.Hooks {
		if h := &s.Hooks[i]; !h.RunsOnNode() {
			h.Dir = cmp.Or(h.Dir, ".")
			r.path(item("hooks", i)+".dir", &h.Dir)
		}
	}
}

type resolver struct {
	*checker
	dir string
}

func (r resolver) ssh(key string, s *SSH) {
	r.path(key+".keyFile", &s.KeyFile)
	r.path(key+".certFile", &s.CertFile)
	r.path(key+".knownHosts", &s.KnownHosts)
	if s.Bastion != nil {
		r.path(key+".bastion.keyFile", &s.Bastion.KeyFile)
		r.path(key+".bastion.certFile", &s.Bastion.CertFile)
	}
}

func (r resolver) terraform(t *Terraform) {
	r.path("terraform.dir", &t.Dir)
	for i := range t.VarFiles {
		r.path(item("terraform.varFiles", i), &t.VarFiles[i])
	}
	// As in a shell, a bare name is looked up in PATH.
	if strings.Contains(t.Binary, "/") {
		r.path("terraform.binary", &t.Binary)
	}
}

func (r resolver) path(key string, path *string) {
	const fix = "write the full path"
	var err error
	switch first, rest, _ := strings.Cut(*path, "/"); {
	case *path == "", !r.oneLine(key, *path):
	case strings.Contains(*path, "-----BEGIN"):
		r.fail(key, "holds a key or certificate instead of a path", "save it in a file, and write that file's path")
	case strings.HasPrefix(first, "$"):
		r.fail(key, "starts with a variable, and a spec expands none", fix+", or start it with ~/")
	case first == "~":
		var home string
		home, err = os.UserHomeDir()
		*path = filepath.Join(home, rest)
	case strings.HasPrefix(first, "~"):
		r.fail(key, "starts with another user's home folder", fix)
	case filepath.IsAbs(*path):
		*path = filepath.Clean(*path)
	default:
		*path, err = filepath.Abs(filepath.Join(r.dir, *path))
	}
	if err != nil {
		r.fail(key, "cannot be made absolute: "+err.Error(), fix)
	}
}
