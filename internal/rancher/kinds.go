package rancher

import (
	"cmp"
	"fmt"

	"github.com/sundown/sundown/internal/facts"
)

// kind is how a cluster came to be, which decides what Rancher deletes with it.
type kind int

const (
	unknown kind = iota
	rke1
	builtByV2
	// builtByClusterAPI is imported by Rancher Turtles. Deleting it in Rancher undoes only the import.
	builtByClusterAPI
	imported
	hosted
)

func (r records) kind() kind {
	m, p := r.management, r.provisioning
	// This comes first: the management record of such a cluster has the driver "imported".
	if p != nil && p.Spec.RKEConfig != nil || m != nil && m.Annotations.Administrated == "true" {
		return builtByV2
	}
	if m == nil {
		return unknown
	}
	if m.Labels.Owner != "" {
		return builtByClusterAPI
	}
	if cloud := cmp.Or(m.EKSConfig, m.AKSConfig, m.GKEConfig); cloud != nil {
		if cloud.Imported {
			return imported
		}
		return hosted
	}
	switch m.Driver {
	case "rancherKubernetesEngine":
		return rke1
	case "imported", "k3s", "k3os", "rke2", "rancherd":
		return imported
	default:
		return unknown
	}
}

// notes says what Rancher itself will remove when the cluster is deleted.
func notes(r records, members []facts.Member, providers []string) []string {
	var notes, owned, others []string
	for _, m := range members {
		if m.Owned {
			owned = append(owned, m.Name)
		} else {
			others = append(others, m.Name)
		}
	}
	if r.removing() {
		notes = append(notes, "Rancher is already removing the cluster; Sundown will wait for it")
	}
	kind := r.kind()
	switch {
	case kind == hosted:
		return append(notes, "Rancher created this cluster at a cloud provider, and will delete it there with all its machines")
	case kind == builtByClusterAPI:
		return notes
	case len(providers) > 0:
		notes = append(notes, fmt.Sprintf("Rancher will hand the machines of its pools back to their provider (%s), which deletes or resets them: %s",
			few(providers), few(owned)))
	case len(owned) > 0:
		notes = append(notes, "Rancher will delete the machines that it created: "+few(owned))
	case r.hasMachinePools():
		notes = append(notes, "Rancher will delete the machines of the cluster's machine pools")
	}
	switch {
	case kind == rke1 && len(others) > 0 && !members[0].NoCleanUp:
		notes = append(notes, cleanUpNote(few(others)))
	case kind == builtByV2 && len(others) > 0:
		notes = append(notes, "Rancher will only forget these hosts, and leave RKE2 or K3s running on them: "+few(others))
	case kind == imported:
		notes = append(notes, "the cluster is imported: Rancher will remove only its own agents and leave it running; "+
			"the job that does so needs a node that is not drained, as with order: delete-first")
	case kind == unknown && r.management != nil && r.management.Driver != "":
		notes = append(notes, fmt.Sprintf("Sundown does not know the cluster's driver %q: Rancher may delete its machines too", r.management.Driver))
	}
	return notes
}

func (r records) hasMachinePools() bool {
	p := r.provisioning
	return p != nil && p.Spec.RKEConfig != nil && len(p.Spec.RKEConfig.MachinePools) > 0
}
