package spec

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// resolvePaths makes every path on this machine absolute, since the process
// that uses a spec may run in another folder than the one that read it.
func (c *checker) resolvePaths(s *Spec) {
	if s.Rancher != nil {
		c.path("rancher.tokenFile", &s.Rancher.TokenFile)
		c.path("rancher.caFile", &s.Rancher.CAFile)
	}
	if s.Kubernetes != nil {
		c.path("kubernetes.kubeconfig", &s.Kubernetes.Kubeconfig)
		c.path("kubernetes.kubeconfigFrom", &s.Kubernetes.KubeconfigFrom)
	}
	c.path("nodesFrom", &s.NodesFrom)
	c.sshPaths("ssh", &s.SSH)
	for i := range s.Nodes {
		c.sshPaths(item("nodes", i)+".ssh", &s.Nodes[i].SSH)
	}
	if s.Terraform != nil {
		c.terraformPaths(s.Terraform)
	}
	if s.Approval != nil {
		c.path("approval.signers", &s.Approval.Signers)
	}
	if s.Rescue != nil {
		c.path("rescue.dir", &s.Rescue.Dir)
	}
	for i := range s.Hooks {
		if h := &s.Hooks[i]; !h.RunsOnNode() {
			h.Dir = cmp.Or(h.Dir, ".")
			c.path(item("hooks", i)+".dir", &h.Dir)
		}
	}
}

func (c *checker) sshPaths(key string, s *SSH) {
	c.path(key+".keyFile", &s.KeyFile)
	c.path(key+".certFile", &s.CertFile)
	c.path(key+".knownHosts", &s.KnownHosts)
	if s.Bastion != nil {
		c.path(key+".bastion.keyFile", &s.Bastion.KeyFile)
		c.path(key+".bastion.certFile", &s.Bastion.CertFile)
	}
}

func (c *checker) terraformPaths(t *Terraform) {
	c.path("terraform.dir", &t.Dir)
	for i := range t.VarFiles {
		c.path(item("terraform.varFiles", i), &t.VarFiles[i])
	}
	// As in a shell, a bare name is looked up in PATH.
	if strings.Contains(t.Binary, "/") {
		c.path("terraform.binary", &t.Binary)
	}
}

func (c *checker) path(key string, path *string) {
	const fix = "write the full path"
	var err error
	switch first, rest, _ := strings.Cut(*path, "/"); {
	case *path == "", !c.oneLine(key, *path):
	case strings.Contains(*path, "-----BEGIN"):
		c.fail(key, "holds a key or certificate instead of a path", "save it in a file, and write that file's path")
	case strings.HasPrefix(first, "$"):
		c.fail(key, "starts with a variable, and a spec expands none", fix+", or start it with ~/")
	case first == "~":
		var home string
		home, err = os.UserHomeDir()
		*path = filepath.Join(home, rest)
	case strings.HasPrefix(first, "~"):
		c.fail(key, "starts with another user's home folder", fix)
	case filepath.IsAbs(*path):
		*path = filepath.Clean(*path)
	default:
		*path, err = filepath.Abs(filepath.Join(c.dir, *path))
	}
	if err != nil {
		c.fail(key, "cannot be made absolute: "+err.Error(), fix)
	}
}
