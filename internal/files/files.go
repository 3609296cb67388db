// Package files reads text files as people save them.
package files

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadText reads a file as UTF-8, whatever byte order mark its editor gave it. The limit is a whole number of MiB, in bytes.
func ReadText(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	if len(text) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	return text, err
}

// Exists reports whether there is anything at path that this user can see.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
