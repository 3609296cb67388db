package fakerke

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"
)

const (
	source  = "example.com/lab/rke"
	program = "terraform-provider-rke"
)

// Requirement is the block that makes a configuration use the stand-in.
const Requirement = `terraform {
  required_providers {
    rke = { source = "` + source + `" }
  }
}
`

// mainCalled shows that this program can act as the provider.
var mainCalled bool

// Main must come first in the TestMain of a package that calls Install. In a process that Terraform
// started as the provider, it serves and exits. In any other, it returns.
func Main() {
	mainCalled = true
	if os.Getenv("TF_PLUGIN_MAGIC_COOKIE") == "" || filepath.Base(os.Args[0]) != program {
		return
	}
	if err := tf5server.Serve(source, func() tfprotov5.ProviderServer { return provider{} }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Install puts the stand-in into a folder for `terraform init -plugin-dir`.
func Install(plugins string) error {
	if !mainCalled {
		return errors.New("call fakerke.Main first in TestMain")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir := filepath.Join(plugins, source, "1.0.0", runtime.GOOS+"_"+runtime.GOARCH)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// A script, since Terraform hashes the provider at every command, and a test binary is large.
	script := fmt.Sprintf("#!/bin/bash\nexec -a %s '%s'\n", program, self)
	return os.WriteFile(filepath.Join(dir, program), []byte(script), 0o755)
}
