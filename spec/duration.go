package spec

import (
	"cmp"
	"strconv"
	"strings"
	"time"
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
	const fix = "write a number with the unit s, m or h, such as 90s, 5m or 1h30m"
	compact := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	if _, err := strconv.ParseFloat(compact, 64); err == nil {
		return Error{Message: "a bare number is ambiguous: it could be seconds or minutes", Fix: fix}
	}
	parsed, err := time.ParseDuration(compact)
	if err != nil {
		return Error{Message: "not a length of time", Fix: fix}
	}
	*d = Duration(parsed)
	return nil
}
