package tools

import (
	"os"
	"os/exec"
	"path/filepath"
)

// ProvideSSH puts OpenSSH's client on this process's PATH if the machine has none. Sundown asks it
// what ~/.ssh/config says, so a TestMain calls this if its tests write one.
func ProvideSSH() error {
	if _, err := exec.LookPath("ssh"); err == nil {
		return nil
	}
	program, err := OpenSSH.Path()
	if err != nil {
		return err
	}
	return os.Setenv("PATH", os.Getenv("PATH")+string(filepath.ListSeparator)+filepath.Dir(program))
}
