package workflows

import (
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func (r *run) terraformReport() *spec.TerraformReport {
	p := r.plan
	destroys, destroyed, notFound := p.Finds(), p.Terraform.Having(facts.ChangeDestroyed), p.Terraform.Absent()
	report := &spec.TerraformReport{
		Destroy: capped(destroys, maxAddresses), DestroyTotal: len(destroys),
		Destroyed: capped(destroyed, maxAddresses), DestroyedTotal: len(destroyed),
		NotFound: capped(notFound, maxAddresses), NotFoundTotal: len(notFound),
		Keep: capped(p.Terraform.Kept, maxAddresses), KeepTotal: len(p.Terraform.Kept),
		Unmatched: capped(p.Unmatched, maxAddresses), UnmatchedTotal: len(p.Unmatched),
	}
	if p.Goal.Runbook().AppliesConfiguration {
		report.ChangesTotal = len(p.Terraform.Changes)
		for _, c := range capped(p.Terraform.Changes, maxAddresses) {
			report.Changes = append(report.Changes, spec.ResourceChange{Address: c.Address, Action: string(c.Action)})
		}
	}
	return report
}
