// Package files reads text files as people save them.
package files

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text turns bytes into UTF-8 text, whatever byte order mark an editor gave them. Invalid bytes become U+FFFD.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // it replaces what it cannot decode
	return text
}

// ReadText reads a file as Text. The limit is a whole number of MiB, in bytes.
func ReadText(path string, limit int) ([]byte, error) {
	data, err := ReadAtMost(path, limit+1)
	if len(data) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	return Text(data), err
}

// ReadAtMost reads the first n bytes of a file.
func ReadAtMost(path string, n int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(n)))
}

// Exists reports whether there is anything at path that this user can see.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
