package ssh

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 32 << 20

func readText(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(text) > maxFileSize {
		return "", fmt.Errorf("%s is larger than %d MiB", name, maxFileSize>>20)
	}
	return string(text), err
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// inHome prefers $HOME. A service may have none, and then the account's is used.
func inHome(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("HOME"), account().HomeDir, "/"), name)
}

func expandHome(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return inHome(rest)
	}
	return name
}

func localUser() string { return cmp.Or(account().Username, os.Getenv("USER")) }

// account is empty for a user id that has no entry, as in many containers.
func account() user.User {
	if current, err := user.Current(); err == nil {
		return *current
	}
	return user.User{}
}
