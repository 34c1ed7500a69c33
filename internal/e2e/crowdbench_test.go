package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/slacktest"
)

// BenchmarkCrowd has 1,000 conversations at the model at once. Each takes two replies of 2 s, with a read between.
func BenchmarkCrowd(b *testing.B) {
	const conversations, channels, thinking = 1000, 20, 2 * time.Second
	s, model := workspace(b, slacktest.Options{NoRateLimits: true, Patience: 5 * time.Minute}), modeltest.New(b)
	model.Script(func(r modeltest.Request) modeltest.Reply {
		_ = model.WaitRequests(b.Context(), conversations) // or a slow start would thin the crowd
		time.Sleep(thinking)
		if r.Messages[len(r.Messages)-1].Role == "tool" {
			return modeltest.Reply{Text: "All is well. " + strings.Repeat("More words. ", 40)}
		}
		return modeltest.Reply{Calls: []modeltest.Call{{Name: "list_files", Args: "{}"}}}
	})
	s.launch(b, model, "")
	var rooms []slacktest.Channel
	for i := range channels {
		rooms = append(rooms, s.Channel(fmt.Sprint("room", i)))
	}
	began := time.Now()
	for i := range conversations {
		s.Mention(s.people["alice"], rooms[i%channels], "how is the export?")
	}
	for strings.Count(s.screen(), "All is well.") < conversations {
		if time.Sleep(100 * time.Millisecond); time.Since(began) > 3*patience {
			b.Fatalf("%d were answered", strings.Count(s.screen(), "All is well."))
		}
	}
	b.ReportMetric(time.Since(began).Seconds(), "s")

	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.bot.bot.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	if _, err := fmt.Sscan(peak, &kibibytes); err != nil {
		b.Skip("this needs Linux's /proc")
	}
	b.ReportMetric(kibibytes/1024, "peak-MiB")
	b.ReportMetric(0, "ns/op")
}
