package schedule

import (
	"testing"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

func TestAPostIsOverOnlyIfNothingInItFires(t *testing.T) {
	for text, over := range map[string]bool{
		"[RESOLVED] DiskFull": true, "*[RESOLVED:2]* DiskFull": true, "[OK] CPU": true, "Recovered: CPU": true,
		"[FIRING:1] DiskFull\n*Resolved:*\ndb-1": false, "Not resolved: DiskFull": false,
	} {
		if Posted(chat.Event{Attached: text}).Resolved != over {
			t.Errorf("%q: want %v", text, over)
		}
	}
}

func TestAPatternMayBeAnchored(t *testing.T) {
	s := record.Schedule{Terms: record.Terms{Trigger: &record.Trigger{Bot: "slack:B1", Match: `^Stuck (?P<name>\w+)$`}}}
	for _, e := range []chat.Event{{Text: "Stuck export"}, {Attached: "Stuck export"}} {
		if h, fits := Hear(s, Posted(e)); !fits || string(h.Body) != `{"name":"export","text":"Stuck export"}` {
			t.Errorf("%+v: %v, %s", e, fits, h.Body)
		}
	}
}
