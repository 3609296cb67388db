package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
)

func TestHostsAreReadAsSSHWouldReadThem(t *testing.T) {
	for text, want := range map[string]spec.Bastion{
		"node1":                  {Address: "node1"},
		"rke@192.0.2.1:2222":     {User: "rke", Address: "192.0.2.1", Port: 2222},
		"ann@example.com@node1":  {User: "ann@example.com", Address: "node1"},
		"2001:db8::1":            {Address: "2001:db8::1"},
		"rke@[2001:db8::1]":      {User: "rke", Address: "2001:db8::1"},
		"rke@[2001:db8::1]:2222": {User: "rke", Address: "2001:db8::1", Port: 2222},
	} {
		got, err := parseLogin(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"", "rke@", "@node1", "node1:", "node1:0", "node1:ssh", ":22"} {
		_, err := parseLogin(text)
		assert.Error(t, err, text)
	}
}

func TestAPurgeIsNamedAfterItsHostsAlone(t *testing.T) {
	name := func(hosts ...string) string {
		s, err := (&purgeOptions{}).spec(hosts)
		require.NoError(t, err)
		return s.Name
	}
	assert.Equal(t, name("rke@a", "rke@b"), name("admin@b:22", "a"))
	assert.NotEqual(t, name("a", "b"), name("a", "b:2222"))
	assert.NotEqual(t, name("a", "b"), name("a"))
	assert.Regexp(t, `^purge-2001-db8-1-[0-9a-f]{8}$`, name("2001:db8::1"))
}
