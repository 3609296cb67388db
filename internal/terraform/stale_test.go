package terraform

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

func TestAStaleCopyOfTheStateIsRefused(t *testing.T) {
	t.Parallel()
	f := applied(t, tools.Terraform, clusterAndVMs)
	stale := f.read("terraform.tfstate")
	f.replace("main.tf", "count = 3", "count = 4")
	job := jobFor(f.propose())
	result, err := Apply(t.Context(), f.cfg, job, Pass{}, cli.NoProgress)
	require.NoError(t, err)
	job.Serial = result.Serial
	found := f.inspect("terraform_data.vm")

	f.write("terraform.tfstate", stale)
	assert.Contains(t, f.failure(found, spec.CodeIdentityChanged).Message, "older", "vm[3] would have counted as gone")
	_, err = Apply(t.Context(), f.cfg, job, Pass{}, cli.NoProgress)
	assert.Contains(t, problemIn(t, err, spec.CodeIdentityChanged).Message, "older", "vm[3] would have been made twice")
	assert.Empty(t, f.read("destroyed"))
	assert.Equal(t, stale, f.read("terraform.tfstate"))
}
