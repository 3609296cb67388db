// Package rescue copies a host's backups into a folder that only its owner can read, and checks each copy against the
// checksum that the host gave. What counts as a backup is the caller's to say.
package rescue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// Job is the rescue of one host.
type Job struct {
	// Snapshots are absolute paths on the host, whose last part may be a glob pattern. Tokens are files.
	Snapshots, Tokens []string
	// Sample is how many files a result may name.
	Sample int
}

// Find proves that the backups can be read, and changes nothing.
func (j Job) Find(ctx context.Context, conn remote.Conn) (facts.Backups, error) {
	found, err := list(ctx, conn, slices.Concat(j.Snapshots, j.Tokens), false)
	backups := facts.Backups{Files: j.describe(found.files), Found: j.items(lists.Map(found.matches, func(path string) file { return file{path: path} }))}
	for _, f := range found.files {
		backups.Bytes += uint64(f.size)
	}
	return backups, err
}

// Copy lists the backups afresh, and returns once each has a checked copy on disk. It passes over those that an earlier try has copied.
func (j Job) Copy(ctx context.Context, conn remote.Conn, to Destination, progress func(string)) (facts.Rescued, error) {
	progress("taking the checksums")
	found, err := list(ctx, conn, slices.Concat(j.Snapshots, j.Tokens), true)
	if err != nil || len(found.files) == 0 {
		return facts.Rescued{}, err
	}
	folder, err := to.open()
	if err != nil {
		return facts.Rescued{}, notStored(to.Dir, err)
	}
	defer folder.close()
	for _, f := range found.files {
		if folder.holds(f) {
			continue
		}
		progress(fmt.Sprintf("copying %s (%s)", f.path, humanize.IBytes(uint64(f.size))))
		err := folder.store(f, func(copied io.Writer) error { return found.fetch(ctx, conn, f, copied) })
		if err != nil {
			return facts.Rescued{}, explain(err, f, to)
		}
	}
	if err := folder.finish(found.files); err != nil {
		return facts.Rescued{}, notStored(to.Dir, err)
	}
	return facts.Rescued{Folder: to.path(), Files: j.describe(found.files)}, nil
}

func (j Job) describe(files []file) facts.BackupFiles {
	isSnapshot := func(f file) bool { return f.size > 0 && !slices.Contains(j.Tokens, f.path) }
	return facts.BackupFiles{Items: j.items(files), HasSnapshot: slices.ContainsFunc(files, isSnapshot)}
}

func (j Job) items(files []file) facts.Items {
	return facts.Items{Total: len(files), Sample: lists.Map(files[:min(len(files), j.Sample)], func(f file) spec.Item {
		return spec.Item{Kind: spec.ItemPath, Name: f.path, Bytes: f.size}
	})}
}

// errDiffers is a copy that is not what the host listed.
var errDiffers = errors.New("the copy differs")

func explain(err error, f file, to Destination) error {
	if _, onThisMachine := errors.AsType[*fs.PathError](err); onThisMachine {
		return notStored(to.Dir, err)
	}
	if errors.Is(err, errDiffers) {
		return fault.New(spec.CodeRescueFailed, "if a snapshot is being written, let that end; then run the same command again",
			"the copy of %s does not have the checksum that the host gave, and was discarded", f.path)
	}
	return err
}

func notStored(dir string, err error) error {
	return fault.New(spec.CodeRescueFailed, "make room there or correct its permissions, or name another folder in rescue.dir",
		"%s cannot take the snapshots and tokens: %v", dir, err)
}
