package ssh

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// isFromSource reports whether a bastion is only a reference to the arguments that a source gives ssh.
func isFromSource(bastion *spec.Bastion) bool {
	if bastion == nil {
		return false
	}
	_, ok := facts.ParseInline(bastion.Address)
	return ok
}

// sshArgs reads the arguments that a bastion refers to, and returns none for any other bastion.
func (p *Pool) sshArgs(ctx context.Context, bastion *spec.Bastion) (args facts.SSHArgs, err error) {
	if !isFromSource(bastion) {
		return args, nil
	}
	ref, _ := facts.ParseInline(bastion.Address)
	if !strings.HasPrefix(ref.Item, facts.ProxyItem) || p.readInline == nil {
		return args, fault.New(spec.CodeSSHConfig, "put the route in ~/.ssh/config or in the inventory", "%s is not a route in a source", ref)
	}
	text, err := p.readInline(ctx, ref)
	if err != nil {
		return args, err
	}
	err = json.Unmarshal([]byte(text), &args)
	return args, err
}
