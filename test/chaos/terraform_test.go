package chaos_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

// configure writes the Terraform folder: a machine for each name, at its address, and the other resources.
func (r *run) configure(machines map[string]string, others ...string) {
	provisioners := fmt.Sprintf(`
  provisioner "local-exec" { command = %q }
  provisioner "local-exec" {
    when    = destroy
    command = %q
  }`, r.call("create/${self.input.name}"), r.call("destroy/${self.input.name}"))
	addresses, err := json.Marshal(machines)
	require.NoError(r.t, err)
	config := fmt.Sprintf("resource \"terraform_data\" \"vm\" {\n  for_each = %s\n  input = { name = each.key, address = each.value }%s\n}\n", addresses, provisioners)
	for _, name := range others {
		config += fmt.Sprintf("resource \"terraform_data\" %q {\n  input = { name = %[1]q }%s\n}\n", name, provisioners)
	}
	r.shell.Write("infra/main.tf", config)
}

// provision makes a machine of each host. Only a lane's first run applies that; the others copy its state.
func (r *run) provision() spec.Terraform {
	dir := filepath.Join(r.shell.Home, "infra")
	require.NoError(r.t, os.Mkdir(dir, 0o700))
	r.configure(map[string]string{"node1": r.Hosts[0].Address, "node2": r.Hosts[1].Address}, "dns")
	if r.applied == "" {
		r.terraform("apply", "-auto-approve")
		r.applied = r.readState()
	}
	r.shell.Write(stateFile, r.applied)
	r.cloud.ledger = map[string]int{"node1": 1, "node2": 1, "dns": 1}

	// This Terraform tells the cloud whenever it starts work.
	binary := filepath.Join(r.shell.Home, "terraform")
	r.shell.Write("terraform", fmt.Sprintf("#!/bin/sh\n[ \"$1\" = version ] || %s\nexec %s \"$@\"\n", r.call("terraform"), tools.Need(r.t, tools.Terraform)))
	require.NoError(r.t, os.Chmod(binary, 0o700))
	return spec.Terraform{Dir: dir, Binary: binary, Targets: []string{"terraform_data.vm"}}
}

func (r *run) terraform(args ...string) {
	r.shell.Spawn(exec.Command(tools.Need(r.t, tools.Terraform), append([]string{"-chdir=infra"}, args...)...)).Wait().Exits(0)
}

const stateFile = "infra/terraform.tfstate"

func (r *run) readState() string {
	text, err := os.ReadFile(filepath.Join(r.shell.Home, stateFile))
	require.NoError(r.t, err)
	return string(text)
}

// A standing says where an object in the state comes from.
type standing string

const (
	original standing = "original"
	created  standing = "created"
	tainted  standing = "tainted"
)

// state reads the file, which costs much less than asking Terraform.
func (r *run) state() map[string]standing {
	var state struct {
		Resources []struct {
			Type, Name string
			Instances  []struct {
				Key        string `json:"index_key"`
				Status     standing
				Attributes struct{ ID string }
			}
		}
	}
	require.NoError(r.t, json.Unmarshal([]byte(r.readState()), &state))
	standings := map[string]standing{}
	for _, resource := range state.Resources {
		for _, i := range resource.Instances {
			address, origin := resource.Type+"."+resource.Name, created
			if i.Key != "" {
				address += fmt.Sprintf("[%q]", i.Key)
			}
			if strings.Contains(r.applied, i.Attributes.ID) {
				origin = original
			}
			standings[address] = cmp.Or(i.Status, origin)
		}
	}
	return standings
}
