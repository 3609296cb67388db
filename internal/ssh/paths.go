package ssh

import (
	"cmp"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/sundown/sundown/internal/files"
)

const maxFileSize = int(files.MaxSSH)

func readText(name string) (string, error) {
	text, err := files.ReadText(name, files.MaxSSH)
	return string(text), err
}

// writeTemp returns the name of a new file, which the caller removes.
func writeTemp(prefix string, data []byte) (string, error) {
	file, err := os.CreateTemp("", prefix)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
	}
	return file.Name(), err
}

// inHome prefers $HOME. A service may have none, and then the account's is used.
func inHome(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("HOME"), account().HomeDir, "/"), name)
}

func expandHome(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return inHome(rest)
	}
	if first, rest, _ := strings.Cut(name, "/"); strings.HasPrefix(first, "~") {
		if other, err := user.Lookup(first[1:]); err == nil {
			return filepath.Join(other.HomeDir, rest)
		}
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
