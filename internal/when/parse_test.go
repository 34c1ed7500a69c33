package when

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

// now is a Wednesday, 13:00:30 in Berlin.
var now = time.Date(2027, 1, 13, 12, 0, 30, 5e8, time.UTC)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	z, err := LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

// accepted has the text, its words (in Berlin unless they say otherwise) and its first firing.
var accepted = [][3]string{
	{"every weekday at 06:30", "every weekday at 06:30", "01-14 06:30:00"},
	{" “Every Weekday at 6:30 A.M.” ", "every weekday at 06:30", "01-14 06:30:00"},
	{"Mon–Fri 6.30pm.", "every weekday at 18:30", "01-13 18:30:00"},
	{"every monday and thursday 9am", "every Monday and Thursday at 09:00", "01-14 09:00:00"},
	{"at 9 on Tues, Thurs, and Sundays", "every Tuesday, Thursday and Sunday at 09:00", "01-14 09:00:00"},
	{"from friday to monday at 12am", "every Monday, Friday, Saturday and Sunday at 00:00", "01-15 00:00:00"},
	{"weekends at 10 o’clock", "every Saturday and Sunday at 10:00", "01-16 10:00:00"},
	{"daily at noon", "every day at 12:00", "01-14 12:00:00"},
	{"every day at 9am & 5pm", "every day at 09:00 and 17:00", "01-13 17:00:00"},
	{"every evening at 7", "every day at 19:00", "01-13 19:00:00"},
	{"nightly at 2", "every day at 02:00", "01-14 02:00:00"},
	{"first of the month at 8", "on the 1st of every month at 08:00", "02-01 08:00:00"},
	{"the 1st and 15th at midnight", "on the 1st and 15th of every month at 00:00", "01-15 00:00:00"},
	{"last day of every month at 23:00", "on the last day of every month at 23:00", "01-31 23:00:00"},
	{"every March 1st at 9", "on the 1st of March at 09:00", "03-01 09:00:00"},
	{"hourly", "every hour at :00", "01-13 14:00:00"},
	{"every hour at :15", "every hour at :15", "01-13 13:15:00"},
	{"every 15 minutes on weekdays", "every 15 minutes, every weekday", "01-13 13:15:00"},
	{"every 10 seconds", "every 10 seconds", "01-13 13:00:40"},
	{"every minute", "every minute", "01-13 13:01:30"},
	{"every half hour", "every 30 minutes", "01-13 13:30:30"},
	{"@every 1h30m", "every 1 hour and 30 minutes", "01-13 14:30:30"},
	{"every 1 hour", "every 1 hour", "01-13 14:00:30"},
	{"@every 1d", "every 24 hours", "01-14 13:00:30"},
	{"tomorrow 9am", "once, on Thursday 14 January 2027 at 09:00", "01-14 09:00:00"},
	{"tonight at 8", "once, on Wednesday 13 January 2027 at 20:00", "01-13 20:00:00"},
	{"wednesday 9am", "once, on Wednesday 20 January 2027 at 09:00", "01-20 09:00:00"},
	{"next monday 9am", "once, on Monday 18 January 2027 at 09:00", "01-18 09:00:00"},
	{"in 20 minutes", "once, on Wednesday 13 January 2027 at 13:20:30", "01-13 13:20:30"},
	{"an hour and 5 mins from now", "once, on Wednesday 13 January 2027 at 14:05:30", "01-13 14:05:30"},
	{"2027-03-01 14:00", "once, on Monday 1 March 2027 at 14:00", "03-01 14:00:00"},
	{"2027-03-01T14:00", "once, on Monday 1 March 2027 at 14:00", "03-01 14:00:00"},
	{"2027-03-01T14:00:00Z", "once, on Monday 1 March 2027 at 15:00", "03-01 15:00:00"},
	{"Monday, March 1, 2027, 2pm", "once, on Monday 1 March 2027 at 14:00", "03-01 14:00:00"},
	{"1 jan 9:00", "once, on Saturday 1 January 2028 at 09:00", "01-01 09:00:00"},
	{"daily at 9am in america/new_york.", "every day at 09:00 (America/New_York)", "01-13 09:00:00"},
	{"CRON_TZ=Asia/Tokyo 0 9 * * *", "every day at 09:00 (Asia/Tokyo)", "01-14 09:00:00"},
	{"`0 9 * * 1-7` utc", "every day at 09:00 (UTC)", "01-14 09:00:00"},
	{"*/15 9-17 * * MON-FRI", "every 15 minutes from 09:00 to 17:45, every weekday", "01-13 13:15:00"},
	{"*/45 * * * *", "every hour at :00 and :45", "01-13 13:45:00"},
	{"0 */2 * * *", "at :00 in the hours 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20 and 22", "01-13 14:00:00"},
	{"0 0 13 * 5", "on the 13th of every month and also every Friday at 00:00", "01-15 00:00:00"},
	{"0 0 L 2 ?", "on the last day of February at 00:00", "02-28 00:00:00"},
	{"@WEEKLY", "every Sunday at 00:00", "01-17 00:00:00"},
}

// refused has the text, and words of the error.
var refused = [][2]string{
	{" ", "does not say when"}, {"TZ=UTC", "does not say when"}, {strings.Repeat("1", maxText+1), "500 bytes"},
	{"TZ=../../zone @daily", "no time zone"}, {"daily at 9 Mars/Olympus", `"Mars/Olympus"`},
	{"daily at 9am EST", "which place"}, {"daily at 9 UTC+2", "which place"}, {"TZ=UTC @daily Asia/Tokyo", "two time zones"},
	{"0 0 9 * * *", "has 6"}, {"*/90 * * * *", "1 to 60"}, {"0 0 , * *", "day of the month"}, {"0 *-5 * * *", "cron hour"},
	{"60 * * * *", "minutes 0-59"}, {"0 0 * * 5#2", "day of the week"}, {"0 0 L * 1", "fifth field"}, {"0 0 30 2 *", "never"},
	{"@reboot", "@hourly"}, {"@every 0s", "1 second"}, {"@every -5m", "1 second"}, {"@every 1500ms", "whole number"},
	{"every 1.5 seconds", "whole number"}, {"in 99999999999999999999 days", "10 years"},
	{"every day", "no time"}, {"tomorrow", "no time"}, {"9am", "once or daily"}, {"weekly at 9", "which day"},
	{"every wednsday at 9", `"wednesday"`}, {"every weekday except friday at 9", `"except"`}, {"daily at 9 15", `"15"`},
	{"every 2 mondays at 9am", `"2"`}, {"every other monday at 9", "cannot count"}, {"every 2nd day at 9", "count of days"},
	{"first monday of the month at 9", "do not go together"}, {"every 2 days at 9", "no time of day"},
	{"every second monday", "divide"}, {"every 7 minutes on weekdays", "divide"}, {"31st of the month at 9", "not every month"},
	{"daily at 25:00", "no time"}, {"daily at 13pm", "no time"}, {"daily at 9 and 5pm", "am or pm"},
	{"daily at 9:00 and 17:30", "share their minutes"}, {"every morning at 7pm", "part of the day"},
	{"03/01/2027 9am", "month first"}, {"2027-02-30 9am", "not in the calendar"}, {"every 30 feb at 9", "not in the calendar"},
	{"today 9am", "has passed"}, {"2026-03-01 14:00", "has passed"}, {"tomorrow at midnight", "start of the day"},
	{"next friday 9am", "2027-01-15 or 2027-01-22"}, {"friday 2027-03-01 9am", "not a Friday"},
	{"monday and thursday 9am", `"every"`}, {"every day at 9 tomorrow", "single day"},
	{"daily from monday at 9", `"from"`}, {"the 15th at 9", "once or monthly"},
	{"2027-03-28 02:30", "skip 02:30"}, {"2027-10-31 02:30", "twice"},
}

func TestParseAccepts(t *testing.T) {
	for _, c := range accepted {
		text, words, first := c[0], c[1], c[2]
		if !strings.HasSuffix(words, ")") {
			words += " (Europe/Berlin)"
		}
		s, err := Parse(text, zone(t, "Europe/Berlin"), now)
		if got := s.Next(now).Format("01-02 15:04:05"); err != nil || s.Words() != words || got != first {
			t.Errorf("%q is %q, first at %s, %v; want %q at %s", text, s.Words(), got, err, words, first)
		}
		if s.Once() != strings.HasPrefix(words, "once") || !strings.Contains(words, s.Zone().String()) {
			t.Errorf("%q: once is %v in %v", text, s.Once(), s.Zone())
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range refused {
		if s, err := Parse(c[0], zone(t, "Europe/Berlin"), now); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%q is %q, %v; want an error with %q", c[0], s.Words(), err, c[1])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range accepted {
		f.Add(c[0])
	}
	for _, c := range refused {
		f.Add(c[0])
	}
	berlin := zone(f, "Europe/Berlin")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text, berlin, now)
		if err != nil {
			if s != (Spec{}) || !strings.Contains(err.Error(), "; ") {
				t.Fatalf("%+v, and no next step in %q", s, err)
			}
			return
		}
		var stored Spec
		data, _ := json.Marshal(s)
		if err := json.Unmarshal(data, &stored); err != nil || stored != s {
			t.Fatalf("%+v came back as %+v, %v", s, stored, err)
		}
		first := s.Next(now)
		if second := s.Next(first); !first.After(now) || second.After(first) == s.Once() || strings.HasPrefix(s.Words(), "never") {
			t.Fatalf("%s fires at %v and %v", s.Words(), first, second)
		}
	})
}
