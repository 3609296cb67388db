package specdir

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/spec"
)

// CheckUnprotected fails if a file in the folder protects the cluster: its own, its template, or any
// that means the same cluster in Rancher. A cluster that a template found could be any broken file's.
func (d Dir) CheckUnprotected(name, template string, namesInRancher []string) error {
	if d == "" {
		return nil
	}
	sources, err := d.Sources()
	for _, source := range sources {
		s := source.Spec
		own := source.Name == name || source.Name == template
		same := s.Name == name || s.Rancher != nil && slices.Contains(namesInRancher, s.Rancher.Cluster)
		switch {
		case source.Unreadable() && (own || template != "" && !source.Template):
			return MayProtect(source.Name, source.Err)
		case s.Protect && (own || same && !source.Template):
			return Protects("the spec "+source.Name, name)
		}
	}
	return err
}

// Protects is the refusal for a cluster that a file protects.
func Protects(file, name string) error {
	return spec.Problem{Code: spec.CodeProtected, Message: name + " is protected", Fix: "if it is to go, remove `protect: true` from " + file}
}

// MayProtect is the refusal for a cluster whose protection cannot be read.
func MayProtect(file string, err error) error {
	return spec.Problem{Code: spec.CodeProtected, Message: fmt.Sprintf("%s may set protect, and cannot be read: %v", file, err),
		Fix: "correct that file, then run the same command again"}
}
