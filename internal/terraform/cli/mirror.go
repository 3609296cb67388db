package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/terraform/config"
)

// overrideFile sorts after the user's own override files, and the last one wins.
const overrideFile = "~sundown_override.tf"

// buildMirror makes a root module of symbolic links to the user's files, with the copy of the state as its backend.
// It needs no init, which would take the checksum of every provider once more.
func (c *StateCopy) buildMirror() error {
	if err := linkAbove(c.home.dir, c.mirror.dir); err != nil {
		return err
	}
	modules, mirrored := filepath.Join(c.home.data, "modules"), filepath.Join(c.mirror.data, "modules")
	backend := fmt.Sprintf("terraform {\n  backend \"local\" {\n    path = %s\n    workspace_dir = %s\n  }\n}\n",
		address.Quote(c.file()), address.Quote(c.workspaces))
	// Terraform compares this record with the override, and refuses to run if another backend has won.
	var record backendRecord
	record.Version, record.Backend.Type = backendRecordVersion, "local"
	record.Backend.Config.Path, record.Backend.Config.Workspaces = c.file(), c.workspaces
	recorded, _ := json.Marshal(record) // strings always encode
	return errors.Join(
		link(c.home.dir, c.mirror.dir, writtenByTerraform),
		link(modules, mirrored, func(name string) bool { return name == "modules.json" }),
		copyFile(modules, mirrored, "modules.json"),
		link(c.home.data, c.mirror.data, func(name string) bool { return name != "providers" }),
		os.WriteFile(c.mirror.backendFile(), recorded, 0o600),
		copyFile(c.home.dir, c.mirror.dir, config.LockFile),
		os.WriteFile(filepath.Join(c.mirror.dir, overrideFile), []byte(backend), 0o600),
	)
}

// writtenByTerraform matches the files that must not be links, or Terraform would change the user's state or backend.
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
