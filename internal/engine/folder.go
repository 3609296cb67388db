package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// folder is the absolute path of an engine's folder.
type folder string

const inMemory folder = ""

const (
	databaseFile = "temporal.db"
	lockFile     = "lock"
	holderFile   = "holder.json"
	logFile      = "engine.log"
	trialFile    = "trial"
	caFile       = "ca.pem"
	certFile     = "cert.pem"
	keyFile      = "key.pem"

	folderMode = 0o700
	fileMode   = 0o600
)

// Home returns the folder under which engines keep their state, or a path in it: SUNDOWN_HOME,
// else $XDG_STATE_HOME/sundown, else ~/.local/state/sundown. It creates nothing.
func Home(elements ...string) (string, error) {
	path := filepath.Join(elements...)
	if home := os.Getenv("SUNDOWN_HOME"); home != "" {
		return filepath.Abs(filepath.Join(home, path))
	}
	// The XDG specification has a relative path ignored.
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "sundown", path), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("nowhere to keep state: %w; set SUNDOWN_HOME to a folder", err)
	}
	return filepath.Join(home, ".local", "state", "sundown", path), nil
}

// Exists reports whether dir holds a finished database, or may: one that is damaged or
// cannot be looked at counts, so that Open says what is wrong. It creates nothing.
func Exists(dir string) bool {
	if folder(dir) == inMemory {
		return false
	}
	_, err := os.Lstat(folder(dir).path(databaseFile))
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}

// openFolder creates dir if need be and makes sure that only this user can
// enter it: whoever can read the key in it can start and approve workflows.
func openFolder(dir string) (folder, error) {
	if folder(dir) == inMemory {
		return inMemory, nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, folderMode); err != nil {
		return "", fmt.Errorf("create the state folder: %w", err)
	}
	return folder(dir), makePrivate(dir, os.Geteuid())
}

func makePrivate(dir string, uid int) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) != uid {
		return fmt.Errorf("state folder %q belongs to user %d, not to you (%d): run as that user, or set SUNDOWN_HOME to a folder of your own", dir, stat.Uid, uid)
	}
	switch mode := info.Mode().Perm(); {
	case mode&0o022 != 0:
		// Tightening would come too late: someone may have planted a certificate.
		return fmt.Errorf("state folder %q is writable by other users (mode %04o): check what is in it, then chmod 700 it", dir, mode)
	case mode != folderMode:
		return os.Chmod(dir, folderMode)
	}
	return nil
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// write replaces a file in one step. Only the lock's holder writes, so the
// temporary file can have a fixed name, and one left by a kill is reused.
func (f folder) write(name string, data []byte) error {
	temporary := f.path(name + ".new")
	if err := os.WriteFile(temporary, data, fileMode); err != nil {
		return err
	}
	return os.Rename(temporary, f.path(name))
}
