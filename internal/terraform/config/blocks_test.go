package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/terraform/state"
)

func TestOnlyACloudsClusterAmongTheTargetsCounts(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(`
resource "aws_eks_cluster" "this" { count = 1 }
resource "aws_instance" "bastion" {}
`), 0o600))
	c := Load(Root{Dir: dir})
	for target, want := range map[string]bool{"aws_eks_cluster.this[0]": true, "aws_instance.bastion": false} {
		targets, err := address.ParseAll(target)
		require.NoError(t, err)
		var sc state.Scope
		sc.Targets = targets
		assert.Equal(t, want, c.HasHostedClusterIn(sc), target)
	}
}
