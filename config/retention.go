package config

import (
	"strconv"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/document"
)

const maxRetentionDays = 36500

// Retention says how long things are kept. Zero is for good.
type Retention struct{ Transcripts, Outputs time.Duration }

func retention(c document.Cursor) Retention {
	object(c, "retention.")
	return Retention{Transcripts: days(c.Key("transcripts")), Outputs: days(c.Key("outputs"))}
}

// days takes no other unit, so that 3m, meant as months, cannot delete everything.
func days(c document.Cursor) time.Duration {
	if !c.Given() {
		return 0
	}
	number, inDays := strings.CutSuffix(c.Text(), "d")
	n, err := strconv.Atoi(number)
	if !inDays || err != nil || n < 1 || n > maxRetentionDays {
		c.Fail("must be a number of days from 1d to %dd, such as 90d; leave it out to keep everything", maxRetentionDays)
		return 0
	}
	return time.Duration(n) * 24 * time.Hour
}
