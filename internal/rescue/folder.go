package rescue

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sundown/sundown/internal/facts"
)

// Destination is the folder Dir/Run/Node. No two runs share one, so that a later cluster's token never replaces an earlier one's.
type Destination struct{ Dir, Run, Node string }

// nodeFolder is one plain part of a path, whatever the node is called.
func (d Destination) nodeFolder() string {
	name := url.PathEscape(d.Node)
	if rest, hidden := strings.CutPrefix(name, "."); hidden {
		return "%2E" + rest
	}
	return name
}

func (d Destination) path() string { return filepath.Join(d.Dir, d.Run, d.nodeFolder()) }

// CheckDir proves that the folder can be written to or made, and does not make it.
func CheckDir(dir string) (facts.RescueDir, error) {
	nearest := dir
	_, err := os.Lstat(nearest)
	for errors.Is(err, fs.ErrNotExist) {
		nearest = filepath.Dir(nearest)
		_, err = os.Lstat(nearest)
	}
	var disk unix.Statfs_t
	// The dot fails for anything but a folder.
	if err := cmp.Or(unix.Access(nearest+"/.", unix.W_OK|unix.X_OK), unix.Statfs(nearest, &disk)); err != nil {
		return facts.RescueDir{}, notStored(dir, fmt.Errorf("%s: %w", nearest, err))
	}
	return facts.RescueDir{Free: disk.Bavail * uint64(disk.Bsize)}, nil
}

// folder has one host's files, under their paths there.
type folder struct {
	root *os.Root
	to   Destination
}

const (
	checksumsFile = "SHA256SUMS"
	// partialPrefix begins the name of a copy that has not been checked yet.
	partialPrefix = ".partial-"
)

func (d Destination) open() (folder, error) {
	run := filepath.Join(d.Dir, d.Run)
	if err := os.MkdirAll(run, 0o700); err != nil {
		return folder{}, err
	}
	// Its name can be foreseen, so someone else may have made it. Some file systems also ignore the mode.
	info, err := os.Lstat(run)
	if err != nil {
		return folder{}, err
	}
	if !info.IsDir() || info.Mode().Perm()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return folder{}, fmt.Errorf("%s is not a folder that only this user can read", run)
	}
	// The folder is often inside a checkout.
	if err := errors.Join(os.WriteFile(filepath.Join(run, ".gitignore"), []byte("*\n"), 0o600), os.MkdirAll(d.path(), 0o700)); err != nil {
		return folder{}, err
	}
	root, err := os.OpenRoot(d.path())
	if err != nil {
		return folder{}, err
	}
	left, _ := fs.Glob(root.FS(), partialPrefix+"*") // the pattern is valid
	for _, name := range left {
		_ = root.Remove(name) // a try that was killed left it, and it only takes room
	}
	return folder{root, d}, nil
}

func (d folder) close() { _ = d.root.Close() }

func (f file) relative() string { return strings.TrimPrefix(f.path, "/") }

// holds reports whether the file has a good copy already.
func (d folder) holds(f file) bool {
	checksum, err := d.checksum(f.relative())
	return err == nil && checksum == f.checksum
}

func (d folder) checksum(name string) (string, error) {
	copied, err := d.root.Open(name)
	if err != nil {
		return "", err
	}
	defer copied.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, copied)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// store gives a copy its name only once it is on disk, and reads back with the host's checksum.
func (d folder) store(f file, write func(io.Writer) error) error {
	partial := partialPrefix + rand.Text()
	copied, err := d.root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = d.root.Remove(partial) }()
	if err := cmp.Or(write(copied), copied.Sync(), copied.Close()); err != nil {
		return err
	}
	if checksum, err := d.checksum(partial); err != nil || checksum != f.checksum {
		return cmp.Or(err, errDiffers)
	}
	return cmp.Or(d.root.MkdirAll(filepath.Dir(f.relative()), 0o700), d.root.Rename(partial, f.relative()))
}

// finish writes the checksums for `sha256sum -c`, and makes the names durable too: the originals are deleted next.
func (d folder) finish(files []file) error {
	var sums strings.Builder
	for _, f := range files {
		name := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(f.relative())
		if name != f.relative() {
			sums.WriteString(`\`)
		}
		fmt.Fprintf(&sums, "%s  %s\n", f.checksum, name)
	}
	if err := d.root.WriteFile(checksumsFile, []byte(sums.String()), 0o600); err != nil {
		return err
	}
	err := filepath.WalkDir(d.to.path(), func(path string, _ fs.DirEntry, err error) error { return cmp.Or(err, flush(path)) })
	return cmp.Or(err, flush(filepath.Dir(d.to.path())), flush(d.to.Dir))
}

func flush(path string) error {
	opened, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(opened.Sync(), opened.Close())
}
