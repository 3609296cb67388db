package ssh

import (
	"net"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
)

func TestAConnectionStartsFromTheConfiguredAddress(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	interfaces := must(net.Interfaces())
	loopback := interfaces[slices.IndexFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagLoopback != 0 })].Name
	for config, want := range map[string]string{
		"BindAddress 127.0.0.7":                            "127.0.0.7",
		"BindInterface " + loopback:                        "127.0.0.1",
		"BindAddress 127.0.0.8\nBindInterface " + loopback: "127.0.0.8",
	} {
		w.write(".ssh/config", config)
		require.NoError(t, w.login(w.access(s)), config)
		assert.Equal(t, want, s.lastClient.Load().IP.String(), config)
	}

	before := s.accepted.Load()
	for _, config := range []string{"BindAddress ::1", "BindInterface absent0"} {
		w.write(".ssh/config", config)
		assert.Contains(t, w.refusal(w.login(w.access(s)), spec.CodeSSHConfig).Message, config)
	}
	assert.Equal(t, before, s.accepted.Load(), "another address could lead to another host")
}
