package source

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// value is a text, a number or a flag. RKE writes an unset one as "".
type value struct {
	text     string
	line     int
	template bool
	// unknown is set in a Terraform plan, for what only the apply will tell.
	unknown bool
}

func (v *value) UnmarshalYAML(n *yaml.Node) error {
	// Unquoted, {{ x }} is a mapping whose key is a mapping.
	braces := n.Kind == yaml.MappingNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode
	if n.Kind != yaml.ScalarNode && !braces {
		return fmt.Errorf("line %d: a list or a section stands where one value belongs", n.Line)
	}
	*v = value{text: strings.TrimSpace(n.Value), line: n.Line, template: braces || template.MatchString(n.Value)}
	return nil
}

func (v *value) UnmarshalJSON(raw []byte) error {
	if json.Unmarshal(raw, &v.text) != nil {
		v.text = string(raw) // a number or a flag
	}
	v.text = strings.TrimSpace(v.text)
	return nil
}
