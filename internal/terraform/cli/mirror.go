package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/terraform/config"
)

// overrideFile sorts after the user's own override files, and the last one wins.
const overrideFile = "~sundown_override.tf"

// initMirror makes a root module of symbolic links to the user's files, with the copy of the state as its backend.
func (c *StateCopy) initMirror(ctx context.Context) error {
	if err := c.buildMirror(); err != nil {
		return fmt.Errorf("mirror %s: %w", c.section.Dir, err)
	}
	// Providers come from the user's own folder, so that nothing is downloaded.
	providers := filepath.Join(c.home.data, "providers")
	if !files.Exists(providers) {
		providers = c.workspaces
	}
	err := c.run(ctx, c.mirror, "init", func(*jsonLog) error {
		return c.exec.Init(ctx, tfexec.Get(false), tfexec.PluginDir(providers))
	})
	if err != nil {
		return err
	}
	if b := c.mirror.backend(); b.Type != "local" || b.Config.Path != c.file() {
		return misconfigured("rename the override file that sets a backend, so that it sorts before "+overrideFile,
			"cannot point Terraform at a copy of the state")
	}
	// Init may have tidied the lock file, and a plan applies only where that is the same.
	return copyFile(c.home.dir, c.mirror.dir, config.LockFile)
}

func (c *StateCopy) buildMirror() error {
	if err := linkAbove(c.home.dir, c.mirror.dir); err != nil {
		return err
	}
	modules, mirrored := filepath.Join(c.home.data, "modules"), filepath.Join(c.mirror.data, "modules")
	backend := fmt.Sprintf("terraform {\n  backend \"local\" {\n    path = %s\n    workspace_dir = %s\n  }\n}\n",
		address.Quote(c.file()), address.Quote(c.workspaces))
	return errors.Join(
		link(c.home.dir, c.mirror.dir, writtenByTerraform),
		link(modules, mirrored, func(name string) bool { return name == "modules.json" }),
		copyFile(modules, mirrored, "modules.json"),
		copyFile(c.home.dir, c.mirror.dir, config.LockFile),
		os.WriteFile(filepath.Join(c.mirror.dir, overrideFile), []byte(backend), 0o600),
	)
}

// writtenByTerraform matches the files that must not be links, or init would empty the real state or change the user's
// backend.
func writtenByTerraform(name string) bool {
	return name == ".terraform" || name == config.LockFile || name == overrideFile ||
		strings.HasPrefix(name, "terraform.tfstate") || strings.HasPrefix(name, ".terraform.tfstate")
}

// linkAbove mirrors every folder above from, so that a path such as ../modules leads where it should.
func linkAbove(from, to string) error {
	for ; from != filepath.Dir(from); from, to = filepath.Dir(from), filepath.Dir(to) {
		below := filepath.Base(from)
		if err := link(filepath.Dir(from), filepath.Dir(to), func(name string) bool { return name == below }); err != nil {
			return err
		}
	}
	return nil
}

// link fills the folder to with links to what is in from, as far as that can be listed.
func link(from, to string, skip func(name string) bool) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	entries, _ := os.ReadDir(from)
	for _, entry := range entries {
		if skip(entry.Name()) {
			continue
		}
		if err := os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// copyFile copies a file if there is one.
func copyFile(from, to, name string) error {
	raw, err := files.Read(filepath.Join(from, name), files.MaxState)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(to, name), raw, 0o600)
}
