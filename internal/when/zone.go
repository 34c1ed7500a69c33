package when

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines that have none

	"github.com/reprise/reprise/internal/lazy"
)

var (
	zoneName   = lazy.Regexp(`^[A-Za-z][\w+-]*(/[\w+-]+)*$`)
	zonePrefix = lazy.Regexp(`(?i)^(?:CRON_)?TZ=(\S*) ?`)
	zoneSuffix = lazy.Regexp(`(?i),?(?:^| )(?:in )?\(?(?:(?:CRON_)?TZ=([^\s)]*)|([a-z]+/[a-z][\w+/-]*|utc|gmt))\)?(?: time)?$`)
	// Abbreviations are shared between places, and most hold for only half of the year.
	zoneShort = lazy.Regexp(`(?i) \(?([ecmp][sd]?t|[abijkhn][sd]t|[cew]es?t|ae[sd]t|(?:utc|gmt) ?[+-][\d:]+)\)?$`)
	letters   = lazy.Regexp(`[a-z]+`)

	// zones saves reading a file for each firing. It holds only names that exist.
	zones sync.Map
)

func load(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	if !zoneName().MatchString(name) {
		return nil, errors.New("not a zone's name")
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		zones.Store(name, zone)
	}
	return zone, err
}

// LoadZone finds a time zone by its IANA name, in any case.
func LoadZone(name string) (*time.Location, error) {
	for _, spelling := range []string{capitalize(name), name} {
		if zone, err := load(spelling); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("there is no time zone %.60q; use a name such as Europe/Berlin, America/New_York or UTC", name)
}

func capitalize(name string) string {
	return letters().ReplaceAllStringFunc(strings.ToLower(name), func(word string) string {
		switch word {
		case "us", "utc", "gmt":
			return strings.ToUpper(word)
		case "of", "es", "au":
			return word
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
}

// cutZone takes a zone from either end of text. Without one, it is usual.
func cutZone(text string, usual *time.Location) (rest string, zone *time.Location, err error) {
	prefix := zonePrefix().FindStringSubmatch(text)
	if prefix != nil {
		if zone, err = LoadZone(prefix[1]); err != nil {
			return "", nil, err
		}
		text = text[len(prefix[0]):]
	}
	if short := zoneShort().FindStringSubmatch(text); short != nil {
		return "", nil, fmt.Errorf("%q does not say which place's clocks to follow; use a name such as America/New_York, Europe/Berlin or UTC", short[1])
	}
	if suffix := zoneSuffix().FindStringSubmatch(text); suffix != nil {
		last, err := LoadZone(suffix[1] + suffix[2])
		if err != nil {
			return "", nil, err
		}
		if zone != nil && zone.String() != last.String() {
			return "", nil, fmt.Errorf("the schedule names two time zones, %s and %s; keep one", zone, last)
		}
		text, zone = strings.TrimSuffix(text, suffix[0]), last
	}
	if zone == nil {
		zone, err = named(usual)
	}
	return tidy(text), zone, err
}

// named is zone under a name that means the same on another machine, where it has one.
func named(zone *time.Location) (*time.Location, error) {
	name := zone.String()
	if name == "Local" {
		path, _ := os.Readlink("/etc/localtime") // if it is no link, Local has to do
		if _, linked, ok := strings.Cut(path, "zoneinfo/"); ok {
			name = linked
		}
	}
	return LoadZone(name)
}
