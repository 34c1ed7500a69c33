package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/slacktest"
)

// A provider's cache hits only as far as a request starts with the bytes of an earlier one.
func TestPromptIsSmallAndOnlyGrowsAtItsEnd(t *testing.T) {
	for mode, limit := range map[string]int{"chat": 4500, "plan": 9500, "execute": 9500} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s, model := workspace(t, slacktest.Options{RateScale: 20}), modeltest.New(t)
			s.launch(t, model, "")
			turn := func(n int, text string) {
				answer := fmt.Sprintf("Answer %d.", n)
				model.Queue(
					modeltest.Reply{Text: "Looking.", Calls: []modeltest.Call{{Name: "list_files", Args: `{}`}, {Name: "read_file", Args: `{"path":"none"}`}}},
					modeltest.Reply{Calls: []modeltest.Call{{Name: "grep", Args: `{"pattern":"<&>"}`}}}, modeltest.Reply{Text: answer})
				s.say("alice", text, true)
				s.WaitText(answer)
			}
			turn(1, "!"+mode+" what is the status of the export?")
			s.say("carol", "it was late yesterday too", false)
			turn(2, "and now?")
			s.root = nil
			turn(3, "!"+mode+" something else")

			requests := model.Requests()
			if size := len(requests[0].Body); size > limit {
				t.Errorf("the first request has %d bytes, over %d", size, limit)
			}
			part := func(i int, path string) string { return gjson.GetBytes(requests[i].Body, path).Raw }
			for i := 1; i < len(requests); i++ {
				if part(i, "tools") != part(0, "tools") || part(i, "messages.0") != part(0, "messages.0") {
					t.Errorf("request %d has other tools or instructions than the first:\n%s", i, requests[i].Body)
				}
				const newThread = 6
				if before := strings.TrimSuffix(part(i-1, "messages"), "]"); i != newThread && !strings.HasPrefix(part(i, "messages"), before) {
					t.Errorf("request %d does not start as the one before:\n%s\n%s", i, before, part(i, "messages"))
				}
			}
		})
	}
}
