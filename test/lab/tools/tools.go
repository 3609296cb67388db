// Package tools finds the real programs that the lab runs. Each is unpacked on first use into
// $SUNDOWN_LAB_TOOLS, or else sundown-lab in the user's cache folder. Nothing is installed.
package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// A Tool is a program, or a folder of programs, and the bundle that it comes in.
type Tool struct {
	from bundle
	path string // a glob, inside the bundle
}

// A bundle is a set of packages that are unpacked together into the folder of its name.
// Change the name with the packages, or machines keep what they have.
type bundle struct {
	name     string
	packages []string
	unpack   func(dir string, packages []string) error
}

// The lab's programs.
var (
	Terraform       = conda("terraform", "1.15.5", "bin/terraform")
	OpenTofu        = conda("opentofu", "1.11.5", "bin/tofu")
	Terragrunt      = conda("terragrunt", "1.0.6", "bin/terragrunt")
	RancherProvider = conda("terraform-provider-rancher2", "13.1.4", "plugins/*/*/*/*/*/terraform-provider-rancher2*")
	AWSProvider     = conda("terraform-provider-aws", "6.46.0", "plugins/*/*/*/*/*/terraform-provider-aws*")
	KubeProvider    = conda("terraform-provider-kubernetes", "3.1.0", "plugins/*/*/*/*/*/terraform-provider-kubernetes*")
	RandomProvider  = conda("terraform-provider-random", "3.9.0", "plugins/*/*/*/*/*/terraform-provider-random*")
	Moto            = conda("moto", "5.1.22", "bin/moto_server")
	Temporal        = conda("temporalio-cli", "1.7.0", "bin/temporal")
	Ansible         = conda("ansible-core", "2.20.3", "bin/ansible-inventory")
	OpenSSH         = conda("openssh", "10.5p1", "bin/ssh")
	Actionlint      = conda("actionlint", "1.7.12", "bin/actionlint")
	Compose         = conda("docker-compose", "5.5.1", "bin/docker-compose")
	PostgreSQL      = conda("postgresql", "16.14", "bin")
	Etcd            = conda("etcd", "3.4.16", "bin/etcd")

	// Kubernetes123 and Kubernetes134 are folders that hold the control plane and kubectl.
	Kubernetes123 = kubernetes("1.23.6")
	Kubernetes134 = kubernetes("1.34.3")

	// HostSystem is a folder to lay over /usr: Docker, sshd and whatever else a lab host runs.
	HostSystem = Tool{path: "usr", from: bundle{name: "host-system-2", unpack: unpackDebian, packages: []string{
		"docker.io", "containerd", "runc", "tini", "openssh-server", "openssh-sftp-server",
		"busybox-static", "iptables", "nftables", "ipset", "iproute2", "sudo",
	}}}
)

// All lists every tool.
func All() []Tool {
	return []Tool{
		Terraform, OpenTofu, Terragrunt, RancherProvider, AWSProvider, KubeProvider, RandomProvider, Moto,
		HostSystem, Etcd, Kubernetes123, Kubernetes134, Temporal, Ansible, OpenSSH, Actionlint,
		Compose, PostgreSQL,
	}
}

func conda(pkg, version, path string) Tool {
	return Tool{
		from: bundle{name: pkg + "-" + version, packages: []string{pkg + "=" + version}, unpack: unpackConda},
		path: path,
	}
}

func kubernetes(version string) Tool {
	packages := []string{"kubernetes-server=" + version, "kubernetes-client=" + version}
	return Tool{from: bundle{name: "kubernetes-" + version, packages: packages, unpack: unpackConda}, path: "bin"}
}

func (t Tool) String() string { return t.from.name }

// Path returns the tool's absolute path, unpacking it first if this machine does not have it yet.
func (t Tool) Path() (string, error) {
	root, err := Dir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, t.from.name)
	if err := t.from.ensure(dir); err != nil {
		return "", fmt.Errorf("unpack %s: %w", t, err)
	}
	found, err := fs.Glob(os.DirFS(dir), t.path)
	if err != nil || len(found) == 0 {
		return "", fmt.Errorf("%s holds no %s: remove that folder to have it unpacked again", dir, t.path)
	}
	return filepath.Join(dir, found[0]), nil
}

// Dir returns the folder that tools are unpacked into.
func Dir() (string, error) {
	if dir := os.Getenv("SUNDOWN_LAB_TOOLS"); dir != "" {
		return filepath.Abs(dir)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("set SUNDOWN_LAB_TOOLS to a folder for the lab's programs: %w", err)
	}
	return filepath.Join(cache, "sundown-lab"), nil
}

const partialSuffix = ".partial"

// ensure unpacks the bundle beside dir and then renames it, so that dir is either whole or absent.
func (b bundle) ensure(dir string) (err error) {
	if exists(dir) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if exists(dir) {
		return nil
	}
	partial := dir + partialSuffix
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := b.unpack(partial, b.packages); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
