package facts

// Missing is a name that a user gave, and that matches nothing. It may be a typo, so it proves nothing.
type Missing struct {
	Kind MissingKind `json:"kind"`
	// Name is as it was typed.
	Name string `json:"name"`
	// Message says what was looked for and where. Fix offers the nearest name, and never an override.
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// LooksLikeTypo is set when something has nearly that name.
	LooksLikeTypo bool `json:"looksLikeTypo,omitempty"`
}

// MissingKind is what a name was to stand for.
type MissingKind string

// The kinds of name.
const (
	MissingCluster  MissingKind = "cluster"
	MissingHosts    MissingKind = "hosts"
	MissingMachines MissingKind = "machines"
	// MissingState is a Terraform state that is absent, empty or was never written.
	MissingState        MissingKind = "state"
	MissingWorkspace    MissingKind = "workspace"
	MissingTarget       MissingKind = "target"
	MissingHookResource MissingKind = "hook-resource"
)
