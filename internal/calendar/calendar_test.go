package calendar_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/calendar"
)

// now is a Thursday, and Europe's clocks go forward on the Sunday after it.
var now = time.Date(2027, time.March, 25, 12, 10, 0, 0, time.UTC)

func next(c calendar.Calendar) string {
	var times []string
	for _, t := range c.Next(now, 3) {
		times = append(times, t.UTC().Format("Mon 2 15:04"))
	}
	return strings.Join(times, ", ")
}

func TestEverySpellingGivesTheSameRuns(t *testing.T) {
	for want, spellings := range map[string][]string{
		"Fri 26 18:00, Fri 2 17:00, Fri 9 17:00": {
			"Fridays 19:00 Europe/Berlin", " every friday at 7pm  europe/berlin", "FRI, 7:00 PM Europe/Berlin",
			"0 19 * * 5 Europe/Berlin", "CRON_TZ=Europe/Berlin 0 19 * * fri",
		},
		"Fri 26 07:30, Mon 29 07:30, Tue 30 07:30": {"weekdays 7:30 UTC", "Mon-Fri 07:30 utc", "monday to friday 7:30am UTC", "30 7 * * 1-5 UTC"},
		"Sat 27 03:00, Sun 28 03:00, Sat 3 03:00":  {"weekends 3:00 UTC", "Sat and Sun 3am UTC", "sat,sun 03:00 UTC", "0 3 * * 6-7 UTC", "0 3 * * 6,7 UTC"},
		"Fri 26 03:00, Sat 27 03:00, Sun 28 03:00": {"day 03:00 UTC", "daily at 3am UTC", "Fri-Mon 3:00 UTC", "0 3 * * * UTC"},
		"Tue 30 03:00, Thu 1 03:00, Tue 6 03:00":   {"Tues, Thurs 3:00 UTC"},
		"Thu 25 13:00, Thu 25 14:00, Thu 25 15:00": {"1h", "hour", "60m", "0 * * * * UTC"},
	} {
		for _, text := range spellings {
			c, err := calendar.Every(text)
			require.NoError(t, err, text)
			assert.Equal(t, want, next(c), text)
		}
	}
}

func TestAnUnclearCalendarIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"Fridays 19:00":      "without a zone",
		"Fridays 7:00 pm":    "without a zone",
		"0 19 * * 5":         "without a zone",
		"Fridays 19:00 CET":  "abbreviation",
		"Freitags 19:00 UTC": "not a day of the week",
		"Fridays 24:30 UTC":  "no day has",
		"0 19 13 * 5 UTC":    "ambiguous",
		"61 19 * * 5 UTC":    "not a line of cron",
		"Fridays":            "neither",
		"5":                  "neither",
		"":                   "neither",
		"0s":                 "more than zero",
		"1500ms":             "whole number",
	} {
		_, err := calendar.Every(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestAMomentComesOnceOrNotAtAll(t *testing.T) {
	for text, want := range map[string]string{"2027-03-26 19:00 Europe/Berlin": "Fri 26 18:00", "2027-03-25 12:10 UTC": ""} {
		c, err := calendar.At(text)
		require.NoError(t, err)
		assert.Equal(t, want, next(c))
	}
	never, err := calendar.Every("0 0 30 2 * UTC")
	require.NoError(t, err)
	assert.Empty(t, next(never))
}

func TestAMomentMayCountFromNow(t *testing.T) {
	for text, wait := range map[string]time.Duration{"in 2h": 2 * time.Hour, " In 1 H 30 m": 90 * time.Minute, "in 1.5d": 36 * time.Hour} {
		before := time.Now()
		c, err := calendar.At(text)
		require.NoError(t, err)
		assert.WithinRange(t, c.Once.Add(-wait), before.Add(-time.Second), time.Now())
	}
	_, err := calendar.At("in 2")
	assert.ErrorContains(t, err, "ambiguous")
}
