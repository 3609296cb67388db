// Package files reads files, each within a limit on its size, and text as people save it.
package files

import (
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text turns bytes into UTF-8 text, whatever byte order mark an editor gave them. Invalid bytes become U+FFFD.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // it replaces what it cannot decode
	return text
}

// ReadText is Read for a file of Text.
func ReadText(path string, limit Limit) ([]byte, error) {
	data, err := Read(path, limit)
	return Text(data), err
}

// Exists reports whether there is anything at path that this user can see.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
