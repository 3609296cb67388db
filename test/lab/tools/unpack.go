package tools

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func unpackConda(dir string, packages []string) error {
	if _, err := exec.LookPath("micromamba"); err != nil {
		return errors.New("micromamba is not on PATH: install it as https://mamba.readthedocs.io describes; it needs no root")
	}
	// Scripts name their interpreter by the path that the folder will have once it is whole.
	final := strings.TrimSuffix(dir, partialSuffix)
	return run("micromamba", append([]string{"create", "--yes", "--prefix", dir, "--relocate-prefix", final, "--channel", "conda-forge"}, packages...)...)
}

// unpackDebian leaves in dir/usr the packages, and those of their dependencies that this machine lacks.
func unpackDebian(dir string, packages []string) error {
	if _, err := exec.LookPath("apt-get"); err != nil {
		return errors.New("apt-get is not on PATH: lab hosts are made of Debian's packages, so run the lab on Debian 12, in a VM if need be")
	}
	scratch := filepath.Join(dir, "scratch")
	debs, err := downloadDebs(scratch, packages)
	if err != nil {
		return err
	}
	root := filepath.Join(scratch, "root")
	for _, deb := range debs {
		if err := run("dpkg", "--extract", deb, root); err != nil {
			return err
		}
	}
	// Some packages still ship /bin, /sbin and /lib, which on the machine are links into /usr.
	for from, to := range map[string]string{"usr": "usr", "bin": "usr/bin", "sbin": "usr/sbin", "lib": "usr/lib"} {
		if err := merge(filepath.Join(root, from), filepath.Join(dir, to)); err != nil {
			return err
		}
	}
	return os.RemoveAll(scratch)
}

// downloadDebs gives apt lists and a cache of its own, which leaves the machine's alone.
func downloadDebs(dir string, packages []string) ([]string, error) {
	for _, sub := range []string{"lists/partial", "archives/partial"} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o755); err != nil {
			return nil, err
		}
	}
	private := []string{"-qq", "-o", "Debug::NoLocking=1", "-o", "Dir::Cache=" + dir, "-o", "Dir::State::lists=" + filepath.Join(dir, "lists")}
	if err := run("apt-get", slices.Concat(private, []string{"update"})...); err != nil {
		return nil, err
	}
	download := []string{"install", "--download-only", "--yes", "--reinstall", "--no-install-recommends"}
	if err := run("apt-get", slices.Concat(private, download, packages)...); err != nil {
		return nil, err
	}
	return filepath.Glob(filepath.Join(dir, "archives", "*.deb"))
}

func merge(from, to string) error {
	if !exists(from) {
		return nil
	}
	if err := os.MkdirAll(to, 0o755); err != nil {
		return err
	}
	return run("cp", "--archive", from+"/.", to)
}

func run(program string, args ...string) error {
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}
