package plan

import (
	"slices"
	"strings"
)

// The actions that have one name. A replacement is "delete-create" or "create-delete".
const (
	ActionCreate Action = "create"
	ActionUpdate Action = "update"
	ActionDelete Action = "delete"
	// ActionImport, ActionMove and ActionOutput change only the state.
	ActionImport Action = "import"
	ActionMove   Action = "move"
	ActionOutput Action = "output"
)

// Removes reports whether the object is deleted or replaced. One that is forgotten lives on.
func (a Action) Removes() bool { return a.includes(ActionDelete) }

// Creates reports whether an object is made, be it new or a replacement.
func (a Action) Creates() bool { return a.includes(ActionCreate) }

func (a Action) includes(verb Action) bool {
	return slices.Contains(strings.Split(string(a), "-"), string(verb))
}
