package spec_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
)

func FuzzParseRefusesOrSurvivesJSON(f *testing.F) {
	for _, name := range []string{"testdata/full.yaml", "testdata/full.json"} {
		data, err := os.ReadFile(name)
		require.NoError(f, err)
		f.Add(string(data))
	}
	for _, m := range mistakes {
		f.Add(m.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parse(text)
		if err != nil {
			require.ErrorAs(t, err, new(spec.Errors))
			return
		}
		data, err := json.Marshal(s)
		require.NoError(t, err)
		require.Equal(t, s, mustParse(t, string(data)))
	})
}
