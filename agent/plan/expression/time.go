package expression

import (
	"strings"
	"time"
	_ "time/tzdata" // so that a plan means the same on every machine

	"github.com/reprise/reprise/internal/document"
)

// Times are RFC 3339 text, as in run.scheduled_at.
func parseTime(text string) time.Time {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return t
		}
	}
	fail("%s is not a time such as 2027-01-02T06:30:00Z, or a date such as 2027-01-02", document.Quote(text))
	return time.Time{}
}

func addTime(args []string) string {
	d, err := time.ParseDuration(args[1])
	if err != nil {
		fail("%s is not a time with its unit, such as 15m or -24h", document.Quote(args[1]))
	}
	return parseTime(args[0]).Add(d).Format(time.RFC3339Nano)
}

func formatTime(args []string) string {
	t := parseTime(args[0])
	if len(args) == 3 {
		zone, err := time.LoadLocation(args[2])
		if err != nil || zone == time.Local {
			fail("%s is not a time zone such as Europe/Berlin", document.Quote(args[2]))
		}
		t = t.In(zone)
	}
	if layout := args[1]; t.Format(layout) == layout && t.AddDate(1, 1, 1).Add(61*time.Minute+time.Second).Format(layout) == layout {
		fail(`write the format as Go does, by how 2 January 2006 at 15:04:05 would look: "2006-01-02"`)
	}
	return t.Format(args[1])
}

func unixTime(s *Scope, args []value) value { return whole(int(parseTime(s.text(args[0])).Unix())) }
