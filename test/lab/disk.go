package lab

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// A Disk is a small file system in memory, which only the lab can see.
type Disk struct {
	lab     *Lab
	ballast string
}

const diskSize = 32 << 20

// Disk makes the folder, and mounts a disk on it.
func (l *Lab) Disk(dir string) *Disk {
	l.t.Helper()
	l.must(os.MkdirAll(dir, 0o700))
	unmount, err := mountMemory(dir, diskSize)
	l.must(err)
	l.t.Cleanup(func() { l.must(unmount()) })
	return &Disk{l, filepath.Join(dir, ".ballast")}
}

// Fill takes all the space that is left.
func (d *Disk) Fill() {
	d.lab.t.Helper()
	if err := os.WriteFile(d.ballast, make([]byte, diskSize+1), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.lab.t.Fatalf("lab: the disk did not fill up: %v", err)
	}
}

// Free undoes Fill.
func (d *Disk) Free() {
	d.lab.t.Helper()
	d.lab.must(os.Remove(d.ballast))
}
