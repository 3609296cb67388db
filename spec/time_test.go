package spec

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExpiresIsReadAsPeopleWriteIt(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2027-01-15T18:00:00Z": {
			"2027-01-15T18:00:00Z", `"2027-01-15T18:00:00Z"`, "2027-01-15 18:00:00Z", "2027-01-15t18:00:00z", "2027-01-15T18:00:00.000Z",
			"2027-01-15  18:00 utc", "2027-01-15T19:00:00+01:00", "2027-01-15 19:00 +0100", "2027-01-15 13:00-05", "2027/1/15 18:00 GMT",
			"2027-01-15 19:00 Europe/Berlin", "2027-01-15 1:00 pm america/new_york", "15 jan 2027 18:00 UTC", "January 15, 2027, 6:00PM UTC",
			"2027-01-15 13:00 America/Port-au-Prince",
		},
		"2027-07-15T17:00:00Z": {"2027-07-15 19:00 Europe/Berlin"},
		"2027-01-16T00:00:00Z": {"2027-01-15", "15 January 2027"},
		"2027-08-16T00:00:00Z": {"August 15 2027"},
	} {
		for _, text := range spellings {
			s, err := Parse([]byte("name: ci\nnodes: [{address: 192.0.2.1}]\nexpires: "+text+"\r\n"), "spec", "/")
			require.NoError(t, err, text)
			assert.Equal(t, want, time.Time(s.Expires).Format(time.RFC3339), text)

			sent, err := json.Marshal(s)
			require.NoError(t, err)
			received, err := Parse(sent, "spec", "/")
			require.NoError(t, err)
			assert.Equal(t, s, received, text)
		}
	}
}

func TestAnUnclearTimeIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"2027-01-15T18:00:00":            "without a zone",
		"2027-01-15 6:00 pm":             "without a zone",
		"01/02/2027":                     "the day or the month",
		"1.2.27 18:00 UTC":               "the day or the month",
		"2027-01-15 18:00 CST":           "abbreviation",
		"2027-01-15 18:00 Local":         "abbreviation",
		"2027-01-15 18:00 Europe/Berlim": "no such time zone",
		"2027-02-30":                     "not a date",
		"0001-01-01T00:00:00Z":           "not a date",
		"tomorrow":                       "not a date",
		"1800000000":                     "not a date",
		"2027-01-15 25:00 UTC":           "no day has",
		"2027-03-28 02:30 Europe/Berlin": "does not exist",
		"2027-10-31 02:30 Europe/Berlin": "comes twice",
		" ":                              "missing",
	} {
		_, err := ParseTime(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestASweepsInputIsStrict(t *testing.T) {
	var r SweepRequest
	require.NoError(t, json.Unmarshal([]byte(`{"execute": true}`), &r))
	assert.Equal(t, SweepRequest{Execute: true, Max: 5, Warn: Duration(24 * time.Hour)}, r)
	for input, cause := range map[string]string{`{"max": 0}`: "at least 1", `{"maxx": 1}`: "unknown field", `{"warn": "-1h"}`: "more than zero"} {
		assert.ErrorContains(t, json.Unmarshal([]byte(input), &r), cause)
	}
}
