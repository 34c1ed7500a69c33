package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/when"
)

// maxFirings is the most firings that are printed at once.
const maxFirings = 100_000

type scheduleCommand struct {
	Next scheduleNextCommand `cmd:"" help:"Print a schedule's next firings, in RFC 3339."`
}

type scheduleNextCommand struct {
	Spec  []string `arg:"" help:"Cron, in quotes, or words such as: every weekday at 06:30."`
	Zone  string   `name:"tz" placeholder:"ZONE" help:"An IANA time zone, for a schedule that names none. Default: this machine's."`
	From  string   `placeholder:"TIME" help:"Start after this time: RFC 3339, or a date and time in that zone. Default: now."`
	Count int      `short:"n" default:"3" placeholder:"N" help:"How many firings to print. Default: 3."`
}

func (s scheduleNextCommand) Run() error {
	if s.Count < 1 || s.Count > maxFirings {
		return invalid(fmt.Errorf("-n is %d; give 1 to %d", s.Count, maxFirings))
	}
	zone, err := when.LoadZone(cmp.Or(strings.Trim(s.Zone, " “”‘’"), "Local"))
	if err != nil {
		return invalid(fmt.Errorf("--tz: %w", err))
	}
	at, err := s.start(zone)
	if err != nil {
		return invalid(err)
	}
	spec, err := when.Parse(strings.Join(s.Spec, " "), zone, at)
	if err != nil {
		return invalid(err)
	}
	for range s.Count {
		if at = spec.Next(at); at.IsZero() || at.Year() > 9999 { // where RFC 3339 ends
			break
		}
		if _, err := fmt.Println(at.Format(time.RFC3339)); err != nil {
			return err
		}
	}
	return nil
}

func (s scheduleNextCommand) start(zone *time.Location) (time.Time, error) {
	if s.From == "" {
		return time.Now(), nil
	}
	text := strings.Replace(strings.ToUpper(strings.TrimSpace(s.From)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf(`--from: %.60q is not a time; write it like 2027-03-01T14:00:00Z or "2027-03-01 14:00"`, s.From)
}
