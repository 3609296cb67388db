package upgrade_test

import (
	"encoding"
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
)

// jsonKeys lists the keys of all that is printed, posted or stored, also those that no recorded run happened to fill.
func jsonKeys(t *testing.T) (lines []string) {
	roots := map[string]reflect.Type{
		"spec":            reflect.TypeFor[spec.Spec](),
		"request":         reflect.TypeFor[spec.Request](),
		"approval":        reflect.TypeFor[spec.Approval](),
		"report":          reflect.TypeFor[spec.Report](),
		"sweep-request":   reflect.TypeFor[spec.SweepRequest](),
		"sweep-report":    reflect.TypeFor[spec.SweepReport](),
		"schedule":        reflect.TypeFor[runs.Schedule](),
		"notification":    reflect.TypeFor[report.Message](),
		"heartbeat":       reflect.TypeFor[activities.Progress](),
		"checkpoint.plan": reflect.TypeFor[plan.Plan](),
	}
	for method := range activitiesType.Methods() {
		roots["input:"+method.Name] = inputOf(method)
		if method.Type.NumOut() > 1 {
			roots["result:"+method.Name] = method.Type.Out(0)
		}
	}
	for name, root := range roots {
		assert.Equal(t, reflect.Struct, root.Kind(), "%s is no object, and so could never gain a key", name)
		lines = append(lines, keysOf(t, name, root)...)
	}
	return lines
}

// keysOf lists the paths to a type's plain values, each with its kind.
func keysOf(t *testing.T, path string, of reflect.Type) (lines []string) {
	switch pointer := reflect.PointerTo(of); {
	case of == reflect.TypeFor[json.RawMessage]():
		return []string{path + " JSON"}
	case pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return []string{path + " string"}
	case of.Kind() == reflect.Pointer:
		return keysOf(t, path, of.Elem())
	case of.Kind() == reflect.Slice:
		return keysOf(t, path+"[]", of.Elem())
	case of.Kind() == reflect.Map:
		return keysOf(t, path+".*", of.Elem())
	case of.Kind() != reflect.Struct:
		return []string{path + " " + strings.TrimRight(of.Kind().String(), "123468")}
	}
	for field := range of.Fields() {
		switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous && key == "":
			lines = append(lines, keysOf(t, path, field.Type)...)
		case field.IsExported() && key != "-":
			assert.NotEmpty(t, key, "%v.%s needs a JSON tag, or renaming it would rename its key", of, field.Name)
			lines = append(lines, keysOf(t, path+"."+key, field.Type)...)
		}
	}
	return lines
}

// goNames lists the spec package's exported names with their types. The values of
// its constants are the problem codes, statuses, steps and verdicts.
func goNames(t *testing.T) (lines []string) {
	path := reflect.TypeFor[spec.Spec]().PkgPath()
	compiled, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
	require.NoError(t, err)
	open := func(string) (io.ReadCloser, error) { return os.Open(strings.TrimSpace(string(compiled))) }
	pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path)
	require.NoError(t, err)
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			lines = append(lines, declarations(pkg.Scope().Lookup(name))...)
		}
	}
	return lines
}

func declarations(object types.Object) []string {
	name := object.Name()
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", name, typeOf(object), object.Val().ExactString())}
	case *types.TypeName:
		return typeDeclarations(name, object.Type())
	}
	return []string{name + " " + typeOf(object)}
}

func typeDeclarations(name string, named types.Type) (lines []string) {
	if fields, ok := named.Underlying().(*types.Struct); ok {
		lines = append(lines, "type "+name+" struct")
		for field := range fields.Fields() {
			if field.Exported() {
				lines = append(lines, fmt.Sprintf("field %s.%s %s", name, field.Name(), typeOf(field)))
			}
		}
	} else {
		lines = append(lines, "type "+name+" "+types.TypeString(named.Underlying(), (*types.Package).Name))
	}
	for receiver, of := range map[string]types.Type{name: named, "*" + name: types.NewPointer(named)} {
		for method := range types.NewMethodSet(of).Methods() {
			if m := method.Obj(); m.Exported() {
				lines = append(lines, fmt.Sprintf("method (%s).%s %s", receiver, m.Name(), typeOf(m)))
			}
		}
	}
	return lines
}

// typeOf leaves out the names of parameters, on which no caller depends.
func typeOf(object types.Object) string {
	of := object.Type()
	if function, ok := of.(*types.Signature); ok {
		of = types.NewSignatureType(nil, nil, nil, unnamed(function.Params()), unnamed(function.Results()), function.Variadic())
	}
	return types.TypeString(of, (*types.Package).Name)
}

func unnamed(named *types.Tuple) *types.Tuple {
	var variables []*types.Var
	for v := range named.Variables() {
		variables = append(variables, types.NewParam(token.NoPos, nil, "", v.Type()))
	}
	return types.NewTuple(variables...)
}
