package facts

import (
	"time"
)

// ListedCluster is one incarnation of a cluster, as Rancher or its API server shows it.
type ListedCluster struct {
	Name, ID, UID string
	Created       time.Time
	// Local is set for the cluster in which Rancher runs.
	Local     bool
	Protected bool
	// Expires holds the annotation from each of Rancher's records that has it.
	Expires []string
}
