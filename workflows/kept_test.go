package workflows

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
)

func TestWhatTheDestroyStepKeepsIsReportedAsKept(t *testing.T) {
	w := newWorld(t, 2)
	w.answers["DestroyResources"] = func(context.Context, asked) (any, error) {
		return facts.TerraformResult{Destroyed: 1, Kept: []string{vm(1)}}, nil
	}
	report := w.run(Teardown, yes)
	assert.Equal(t, []string{vm(0)}, report.Terraform.Destroy)
	assert.Equal(t, []string{vm(1)}, report.Terraform.Keep)
}
