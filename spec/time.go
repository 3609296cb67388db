package spec

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a worker's image may have no zone files
)

// Duration is a length of time, written as "90s" or "1h30m".
type Duration time.Duration

// Or returns d, or fallback where d is not set.
func (d Duration) Or(fallback time.Duration) time.Duration {
	return cmp.Or(time.Duration(d), fallback)
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) {
	return []byte(time.Duration(d).String()), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	const fix = "write a number with the unit s, m, h or d, such as 90s, 5m, 1h30m or 7d"
	compact := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	if _, err := strconv.ParseFloat(compact, 64); err == nil {
		return Error{Message: "a bare number is ambiguous: it could be seconds or minutes", Fix: fix}
	}
	if days := leadingDays.FindStringSubmatch(compact); days != nil {
		count, _ := strconv.ParseFloat(days[1], 64) // the pattern allows only a number
		compact = strconv.FormatFloat(24*count, 'f', -1, 64) + "h" + days[2]
	}
	parsed, err := time.ParseDuration(compact)
	if err != nil {
		return Error{Message: "not a length of time", Fix: fix}
	}
	*d = Duration(parsed)
	return nil
}

var leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(.*)$`)

// Time is a moment, written as "2027-01-15T18:00:00Z" or "2027-01-15 19:00 Europe/Berlin".
// A date alone means the end of that day in UTC.
type Time time.Time

// IsZero reports whether t is not set.
func (t Time) IsZero() bool { return time.Time(t).IsZero() }

// MarshalText implements encoding.TextMarshaler.
func (t Time) MarshalText() ([]byte, error) { return time.Time(t).UTC().MarshalText() }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) error {
	parsed, err := ParseTime(string(text))
	*t = Time(parsed)
	return err
}

const fixTime = "write it as 2027-01-15T18:00:00Z, 2027-01-15 19:00 Europe/Berlin or 2027-01-15"

var (
	dateAndClock = regexp.MustCompile(`(?i)^(.+?)(?:(?:t|,? )(\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?) ?(.*))?$`)
	yearLast     = regexp.MustCompile(`^\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}$`)

	dateLayouts   = []string{"2006-1-2", "2006/1/2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"}
	clockLayouts  = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"}
	offsetLayouts = []string{"Z07:00", "Z0700", "Z07"}
)

// ParseTime reads a Time, and returns it in UTC. The error is of type Error.
func ParseTime(text string) (time.Time, error) {
	parts := dateAndClock.FindStringSubmatch(strings.Join(strings.Fields(text), " "))
	if parts == nil {
		return time.Time{}, Error{Message: "the date is missing", Fix: fixTime}
	}
	day, ok := parseAny(dateLayouts, strings.ReplaceAll(parts[1], ",", ""))
	switch {
	case yearLast.MatchString(parts[1]):
		return time.Time{}, Error{Message: "the date is ambiguous: either the day or the month could come first", Fix: fixTime}
	case !ok || day.Year() < 1970 || day.Year() > 9998:
		return time.Time{}, Error{Message: "not a date that exists, with or without a time", Fix: fixTime}
	case parts[2] == "":
		return day.AddDate(0, 0, 1), nil
	}
	clock, ok := parseAny(clockLayouts, strings.ToUpper(strings.ReplaceAll(parts[2], " ", "")))
	if !ok {
		return time.Time{}, Error{Message: "no day has such a time", Fix: fixTime}
	}
	wall := day.Add(clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)))
	if offset, ok := parseAny(offsetLayouts, parts[3]); ok {
		_, seconds := offset.Zone()
		return wall.Add(-time.Duration(seconds) * time.Second), nil
	}
	zone, err := ParseZone(parts[3])
	if err != nil {
		return time.Time{}, err
	}
	return inZone(wall, zone)
}

func parseAny(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

var zoneWord = regexp.MustCompile(`[A-Za-z]+`)

// ParseZone reads UTC, or the name of a place such as Europe/Berlin. The error is of type Error.
func ParseZone(name string) (*time.Location, error) {
	const fix = "end it with UTC, or with a place such as Europe/Berlin"
	switch lower := strings.ToLower(name); {
	case lower == "":
		return nil, Error{Message: "a time without a zone is ambiguous: the worker's clock may not be yours", Fix: fix}
	case lower == "z", lower == "utc", lower == "gmt":
		return time.UTC, nil
	case !strings.Contains(name, "/"):
		return nil, Error{Message: "the zone is unknown or ambiguous: an abbreviation such as CST means several", Fix: fix}
	}
	titled := zoneWord.ReplaceAllStringFunc(name, func(word string) string { return strings.ToUpper(word[:1]) + strings.ToLower(word[1:]) })
	for _, spelling := range []string{titled, name} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone, nil
		}
	}
	return nil, Error{Message: "there is no such time zone", Fix: fix}
}

// inZone returns the one moment at which the zone's clocks show wall.
func inZone(wall time.Time, zone *time.Location) (time.Time, error) {
	const fix = "choose another time, or write the offset from UTC, such as +01:00"
	var found time.Time
	for _, days := range []int{-1, 1} {
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		moment := wall.Add(-time.Duration(offset) * time.Second)
		if _, actual := moment.In(zone).Zone(); actual != offset {
			continue
		}
		if !found.IsZero() && !found.Equal(moment) {
			return time.Time{}, Error{Message: "the time is ambiguous: it comes twice that day, as the clocks go back", Fix: fix}
		}
		found = moment
	}
	if found.IsZero() {
		return found, Error{Message: "the time does not exist that day, as the clocks go forward", Fix: fix}
	}
	return found, nil
}
