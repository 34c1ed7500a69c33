package slack

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/slacktest"
)

const completeUpload = "files.completeUploadExternal"

var chart = chat.Card{Summary: "<!here> https://a.example/?secret", File: &chat.File{Name: "chart.png", Type: "image/png", Data: []byte("\x89PNG\r\n")}}

func TestFileIsSharedOnceInItsThread(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	d, root := r.top(), r.Say(r.alice, r.ops, "go")
	d.Thread.Root = chat.MessageID(root.TS)
	r.put(d, chart)
	got := r.put(d, chart)
	if m := got[0]; len(got) != 1 || m.Thread != root.TS || m.Text != "6 bytes\nchart.png" || len(m.Pings)+len(m.Unfurls) > 0 {
		t.Errorf("shown %v", got)
	}
	if f := r.WaitFile("chart.png"); !bytes.Equal(f.Data, chart.File.Data) {
		t.Errorf("shared %q", f.Data)
	}
	// The same file on another card is not mistaken for this one.
	if r.put(&chat.Delivery{Card: "other", Thread: d.Thread, Unsure: true}, chart); len(r.BotFiles()) != 2 {
		t.Error(r.Transcript())
	}
}

func TestLostReplyDoesNotDoubleAFile(t *testing.T) {
	lost := slacktest.Fault{Lost: true}
	for name, c := range map[string]struct {
		step   string
		faults []slacktest.Fault
	}{
		"address":         {"files.getUploadURLExternal", []slacktest.Fault{lost}},
		"bytes":           {slacktest.Upload, []slacktest.Fault{lost}},
		"share":           {completeUpload, []slacktest.Fault{lost}},
		"without caption": {completeUpload, []slacktest.Fault{{Code: "invalid_blocks"}, lost}},
	} {
		for _, place := range []string{"top", "thread"} {
			t.Run(name+"/"+place, func(t *testing.T) {
				r := newRig(t, slacktest.Options{PageSize: 1})
				d := r.top()
				if place == "thread" {
					d.Thread.Root = chat.MessageID(r.Say(r.alice, r.ops, "go").TS)
				}
				r.Inject(c.step, c.faults...)
				if err := r.try(d, chart); err == nil || isRefusal(err) {
					t.Fatalf("got %v, want a passing error", err)
				}
				r.restart(func(*Config) {})
				if got := r.put(d, chart); len(got) != 1 || len(d.Messages) != 1 || string(d.Messages[0]) != got[0].Files[0].ID {
					t.Errorf("shown %v, known %v", got, d.Messages)
				}
			})
		}
	}
}

func TestSlackIsGivenTimeToShowAFile(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	d := r.top()
	r.Inject(completeUpload, slacktest.Fault{Status: http.StatusGatewayTimeout})
	if first, second := r.try(d, chart), r.try(d, chart); first == nil || !errors.Is(second, errNotShownYet) {
		t.Fatal(first, second)
	}
	r.adapter.sharing.Forget(cardAddress{d.Thread, d.Card})
	if got := r.put(d, chart); len(got) != 1 {
		t.Errorf("shown %v", got)
	}
}

func TestFileThatSlackCannotShow(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	wantRefusal(t, r.try(r.top(), chat.Card{File: &chat.File{Data: make([]byte, chat.MaxFile+1)}}), "over 50 MiB")
	r.put(r.top(), chat.Card{File: &chat.File{Name: "none.csv"}})
	d := r.top()
	d.Only = chat.Slack.User(r.alice.ID)
	got := r.put(d, chart)
	if len(got) != 2 || got[0].Text != "none.csv is empty." || got[1].Only != r.alice.ID || !strings.Contains(got[1].Text, "in a DM") || len(r.BotFiles()) > 0 {
		t.Errorf("shown %v", got)
	}
}
