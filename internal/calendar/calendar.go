// Package calendar reads when a schedule is to fire, and computes those times
// so that they can be shown before the schedule exists.
package calendar

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/spec"
)

// Calendar is one moment, an interval or a rule. Only one of the three is set.
type Calendar struct {
	Once time.Time
	// Interval counts from the Unix epoch, as Temporal's do.
	Interval time.Duration
	rule     *cron.SpecSchedule
}

// At reads one moment, or a time from now such as "in 2h".
func At(text string) (Calendar, error) {
	if length, relative := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "in "); relative {
		var wait spec.Duration
		err := wait.UnmarshalText([]byte(length))
		return Calendar{Once: time.Now().Add(time.Duration(wait)).UTC().Truncate(time.Second)}, err
	}
	at, err := spec.ParseTime(text)
	return Calendar{Once: at.Truncate(time.Second)}, err
}

const fixEvery = `write "Fridays 19:00 Europe/Berlin", "weekdays 7:30pm UTC", "0 19 * * 5 Europe/Berlin" or "6h"`

var (
	daysAndClock = regexp.MustCompile(`(?i)^(?:every )?([a-z ,-]+?),? (?:at )?(\d{1,2}(?::\d\d)? ?[ap]m|\d{1,2}:\d\d)(?: (\S+))?$`)
	cronLine     = regexp.MustCompile(`^(?:(?:CRON_)?TZ=(\S+) )?([\d*]\S*(?: \S+){4})(?: (\S+))?$`)
	intervals    = map[string]string{"minute": "1m", "hour": "1h", "hourly": "1h"}
)

// Every reads days with a time of day, a line of cron, or an interval. The error is of type spec.Error.
func Every(text string) (Calendar, error) {
	text = strings.Join(strings.Fields(text), " ")
	if m := daysAndClock.FindStringSubmatch(text); m != nil {
		return fromWords(m[1], m[2], m[3])
	}
	if m := cronLine.FindStringSubmatch(text); m != nil {
		return fromCron(m[2], m[1]+m[3])
	}
	if short, ok := intervals[strings.ToLower(text)]; ok {
		text = short
	}
	var interval spec.Duration
	if interval.UnmarshalText([]byte(text)) != nil {
		return Calendar{}, badCalendar("this is neither days with a time and a zone, nor cron, nor a length of time")
	}
	if d := time.Duration(interval); d <= 0 || d%time.Second != 0 {
		return Calendar{}, badCalendar("an interval is a whole number of seconds, more than zero")
	}
	return Calendar{Interval: time.Duration(interval)}, nil
}

func fromWords(days, clock, zone string) (Calendar, error) {
	weekdays, err := parseDays(strings.ToLower(days))
	if err != nil {
		return Calendar{}, err
	}
	for _, layout := range []string{"15:04", "3:04PM", "3PM"} {
		if t, err := time.Parse(layout, strings.ToUpper(strings.ReplaceAll(clock, " ", ""))); err == nil {
			return fromCron(fmt.Sprintf("%d %d * * %s", t.Minute(), t.Hour(), weekdays), zone)
		}
	}
	return Calendar{}, badCalendar("no day has the time " + clock)
}

var (
	dayGroups = map[string]string{"day": "sun-sat", "daily": "sun-sat", "weekday": "mon-fri", "weekend": "sat-sun"}
	dayRange  = regexp.MustCompile(` ?- ?| to `)
	dayList   = regexp.MustCompile(`(?:,| |\band\b)+`)
)

// parseDays returns cron's list of the days. A range may pass the end of the week.
func parseDays(text string) (string, error) {
	var list []string
	for _, word := range dayList.Split(dayRange.ReplaceAllString(text, "-"), -1) {
		if group, ok := dayGroups[strings.TrimSuffix(word, "s")]; ok {
			word = group
		}
		from, to, isRange := strings.Cut(word, "-")
		if !isRange {
			to = from
		}
		first, last := weekday(from), weekday(to)
		if first < 0 || last < 0 {
			return "", badCalendar(fmt.Sprintf("%q is not a day of the week", word))
		}
		for i := range (last-first+7)%7 + 1 {
			list = append(list, fmt.Sprint((first+i)%7))
		}
	}
	return strings.Join(list, ","), nil
}

func weekday(word string) int {
	word = strings.TrimSuffix(word, "s")
	for day := range 7 {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(time.Weekday(day).String()), word) {
			return day
		}
	}
	return -1
}

// sundayAsSeven is a spelling that crontab has and the library lacks.
var sundayAsSeven = strings.NewReplacer("7-7", "0", "-7", "-6,0", "/7", "/7", "7", "0")

func fromCron(line, zoneName string) (Calendar, error) {
	zone, err := spec.ParseZone(zoneName)
	if err != nil {
		return Calendar{}, err
	}
	fields := strings.Fields(line)
	if fields[2] != "*" && fields[4] != "*" {
		return Calendar{}, badCalendar("a day of the month with a day of the week is ambiguous: cron fires on either, and Temporal on both")
	}
	if strings.Contains(fields[4], "-7/") {
		return Calendar{}, badCalendar("a range of days with a step cannot end in 7")
	}
	fields[4] = sundayAsSeven.Replace(fields[4])
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	rule, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return Calendar{}, badCalendar(fmt.Sprintf("not a line of cron: %v", err))
	}
	rule.Location = zone
	return Calendar{rule: rule}, nil
}

func badCalendar(message string) error { return spec.Error{Message: message, Fix: fixEvery} }

// Zone is that in which the calendar was written.
func (c Calendar) Zone() *time.Location {
	if c.rule == nil {
		return time.UTC
	}
	return c.rule.Location
}

// Next returns the first times after now, at most n of them.
func (c Calendar) Next(now time.Time, n int) []time.Time {
	var times []time.Time
	for t := c.after(now); !t.IsZero() && len(times) < n; t = c.after(t) {
		times = append(times, t.In(c.Zone()))
	}
	return times
}

func (c Calendar) after(t time.Time) time.Time {
	switch seconds := int64(c.Interval / time.Second); {
	case c.rule != nil:
		return c.rule.Next(t)
	case seconds > 0:
		return time.Unix((t.Unix()/seconds+1)*seconds, 0)
	case c.Once.After(t):
		return c.Once
	}
	return time.Time{}
}

// Spec is the calendar in Temporal's terms.
func (c Calendar) Spec() client.ScheduleSpec {
	s := client.ScheduleSpec{TimeZoneName: c.Zone().String()}
	only := func(value int) []client.ScheduleRange { return []client.ScheduleRange{{Start: value, End: value}} }
	switch t, r := c.Once, c.rule; {
	case c.Interval > 0:
		s.Intervals = []client.ScheduleIntervalSpec{{Every: c.Interval}}
	case r == nil:
		s.Calendars = []client.ScheduleCalendarSpec{{
			Year: only(t.Year()), Month: only(int(t.Month())), DayOfMonth: only(t.Day()),
			Hour: only(t.Hour()), Minute: only(t.Minute()), Second: only(t.Second()),
		}}
	default:
		s.Calendars = []client.ScheduleCalendarSpec{{
			Month: ranges(r.Month), DayOfMonth: ranges(r.Dom), DayOfWeek: ranges(r.Dow), Hour: ranges(r.Hour), Minute: ranges(r.Minute),
		}}
	}
	return s
}

// ranges reads one of cron's bit sets. It joins neighbouring values, which keeps `temporal schedule describe` readable.
func ranges(set uint64) (joined []client.ScheduleRange) {
	for v := range 60 {
		switch last := len(joined) - 1; {
		case set&(1<<v) == 0:
		case last >= 0 && joined[last].End == v-1:
			joined[last].End = v
		default:
			joined = append(joined, client.ScheduleRange{Start: v, End: v})
		}
	}
	return joined
}
