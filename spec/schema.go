package spec

import _ "embed" // for the schema

//go:generate go test -run TestSchemaIsCurrent -update

//go:embed sundown.schema.json
var schema string

// Schema returns the JSON Schema of a spec, for editors and linters. It
// describes the usual spelling; Parse also reads other letter case and quoted
// numbers, and checks more.
func Schema() []byte { return []byte(schema) }
