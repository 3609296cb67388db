package lab

import (
	"io/fs"
	"os"
)

// WriteFile writes a file on the host, and follows no link that would lead out of it.
func (h *Host) WriteFile(path string, data []byte, mode fs.FileMode) {
	h.lab.t.Helper()
	root, err := os.OpenRoot(h.system.Load().path("/"))
	h.must(err)
	defer root.Close()
	h.must(root.WriteFile("."+path, data, mode))
}
