package ui

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"

	"github.com/sundown/sundown/spec"
)

func TestNoTextLeavesTheCodeBlockOfAPlanInMarkdown(t *testing.T) {
	const evil = "\n```\n````\n~~~\n@team [link](https://example.com) <img>\n"
	r := spec.Report{Name: "staging", Status: spec.StatusPlanned, Plan: "0123", Phases: []spec.Step{"h"}, Notes: []string{evil},
		Hooks: []spec.Hook{{Name: "h", Run: evil}}, Nodes: []spec.NodeReport{{Name: evil, Lost: []spec.Item{{Name: evil}}, LostTotal: 1}}}
	var html strings.Builder
	require.NoError(t, goldmark.Convert([]byte(render(Printer{}.PlanMarkdown, r)), &html))

	before, rest, _ := strings.Cut(html.String(), "<pre>")
	inside, after, _ := strings.Cut(rest, "</pre>")
	assert.Contains(t, before, "Data will be lost")
	assert.NotContains(t, before, "@team")
	assert.Contains(t, inside, "@team [link]")
	assert.Equal(t, "\n", after)
}

func TestALongPlanFitsIntoACommentAndSaysThatItIsCut(t *testing.T) {
	r := spec.Report{Name: "staging", Status: spec.StatusPlanned, Plan: "0123", Phases: []spec.Step{spec.StepDestroy}, Terraform: &spec.TerraformReport{}}
	for i := range 2000 {
		r.Terraform.Destroy = append(r.Terraform.Destroy, fmt.Sprintf("module.nodes.aws_instance.worker[%d]", i))
	}
	cut := render(Printer{}.PlanMarkdown, r)
	assert.Less(t, len(cut), 65536)
	assert.Contains(t, cut, "is left out")
	assert.Contains(t, cut, "Digest: 0123")
	assert.Contains(t, render(Printer{Verbose: true}.PlanMarkdown, r), "worker[1000]")
}
