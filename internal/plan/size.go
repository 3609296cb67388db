package plan

import "github.com/sundown/sundown/internal/facts"

// Oversized reports whether the cluster has too many nodes. No host of it need be looked at.
func (f Findings) Oversized() bool { return f.size() > facts.MaxNodes }

func (f Findings) size() int {
	return max(len(f.Nodes), len(f.roster), len(f.Rancher.Facts.Members), len(f.Kubernetes.Facts.Members),
		len(f.Terraform.Facts.Planned)+len(f.Terraform.Facts.Unknown))
}
