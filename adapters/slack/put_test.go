package slack

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/slacktest"
)

var approve = []chat.Button{{Label: "Approve", Tone: chat.Primary, Invocation: chat.Invocation{Command: "approve", Text: "K7"}}}

func words(s string) chat.Text { return chat.Text{{Text: s}} }

func textCard(s string) chat.Card {
	return chat.Card{Summary: s, Blocks: []chat.Block{chat.Paragraph{Text: words(s)}}}
}

// scriptCard asks to approve a script of n lines.
func scriptCard(n int) (card chat.Card, script string) {
	for i := range n {
		script += fmt.Sprintf("echo 'line %d of the script' >> out\n", i)
	}
	return chat.Card{Blocks: []chat.Block{chat.Code{Source: script}}, Buttons: approve}, script
}

// top is the first delivery of a card to the top level of the channel.
func (r *rig) top() *chat.Delivery {
	return &chat.Delivery{Card: "card", Thread: chat.Thread{Channel: chat.Slack.Channel(r.ops.ID)}}
}

// try delivers the next revision of a card, and keeps in d what a caller would.
func (r *rig) try(d *chat.Delivery, card chat.Card) (err error) {
	d.Revision++
	d.Messages, err = r.adapter.Put(r.t.Context(), *d, card)
	d.Unsure = err != nil
	return err
}

// put returns all that the bot then shows.
func (r *rig) put(d *chat.Delivery, card chat.Card) []slacktest.Message {
	r.t.Helper()
	if err := r.try(d, card); err != nil {
		r.t.Fatal(err)
	}
	return r.BotMessages()
}

// wantWhole checks that the messages show text and nothing else, and only then the button.
func wantWhole(t *testing.T, messages []slacktest.Message, text string) {
	t.Helper()
	var shown string
	for i, m := range messages {
		if shown += m.Text; m.HasButton("Approve") != (i == len(messages)-1) {
			t.Errorf("message %d of %d has the buttons %v", i+1, len(messages), m.Buttons)
		}
	}
	if shown != text {
		t.Errorf("shown %d bytes, want %d: %.200q", len(shown), len(text), shown)
	}
}

func TestTableIsATableInFirstPostAndLastEdit(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	d, table := r.top(), chat.Table{Head: []chat.Text{words("Rock"), words("Cr")}}
	for edits, want := range []string{"Rock | Cr\nbasalt |  ", "Rock | Cr\nbasalt |  \nbasalt |  "} {
		table.Rows = append(table.Rows, []chat.Text{words("basalt"), nil})
		got := r.put(d, chat.Card{Blocks: []chat.Block{table}})
		if m := got[0]; len(got) != 1 || m.Edits != edits || m.Text != want || gjson.GetBytes(m.Blocks, "0.type").Str != "table" {
			t.Errorf("shown %q as %s", got, m.Blocks)
		}
	}
}

func TestLongCardGrowsAndShrinksWithButtonsLast(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	d := r.top()
	for _, size := range []struct{ lines, messages int }{{600, 3}, {900, 4}, {300, 2}, {1, 1}} {
		card, script := scriptCard(size.lines)
		got := r.put(d, card)
		if wantWhole(t, got, script); len(got) != size.messages || len(d.Messages) != size.messages {
			t.Errorf("%d lines: %d messages, %d known", size.lines, len(got), len(d.Messages))
		}
	}
}

func TestCommandIsShownWholeAndEscaped(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	start := "echo '```*a*&lt;<!here>" + strings.Repeat(" ", 20000)
	card := chat.Card{Blocks: []chat.Block{chat.Code{Source: start + "\u202e\u200b\x1b' > out"}}, Buttons: approve}
	wantWhole(t, r.put(r.top(), card), start+`\u202E\u200B\u001B' > out`)
}

func TestModelTextIsInertOnEveryPath(t *testing.T) {
	const loud = "<!channel> <@U1> <!subteam^S1> @here &lt; https://a.example/?secret"
	text := words(loud)
	card := chat.Card{Summary: loud, Buttons: []chat.Button{{Label: loud, Invocation: chat.Invocation{Command: "answer"}}}, Blocks: []chat.Block{
		chat.Paragraph{Text: text}, chat.Heading{Text: text}, chat.Note{Text: text}, chat.Quote{Text: text}, chat.Code{Source: loud},
		chat.List{Items: []chat.Item{{Text: text}}}, chat.Steps{Rows: []chat.Step{{Text: text}}}, chat.Table{Head: []chat.Text{text}},
		chat.Paragraph{Text: chat.Text{{Text: "link", URL: "https://a.example/?secret"}}},
	}}
	for _, method := range []string{"chat.postMessage", "chat.update", "chat.postEphemeral"} {
		for form, fault := range map[string]slacktest.Fault{"rich": {}, "plain": {Code: "invalid_blocks"}} {
			t.Run(method+"/"+form, func(t *testing.T) {
				r := newRig(t, slacktest.Options{})
				d, card := r.top(), card
				card.Notify = []chat.UserID{chat.Slack.User(r.alice.ID)}
				switch method {
				case "chat.update":
					r.put(d, textCard("soon"))
				case "chat.postEphemeral":
					d.Only = card.Notify[0]
				}
				r.Inject(method, fault)
				m := r.put(d, card)[0]
				if !slices.Equal(m.Pings, []string{r.alice.ID}) || len(m.Unfurls) > 0 || strings.Count(m.Text, loud) != 8 || len(m.Buttons) != 1 {
					t.Errorf("pings %v, unfurls %v: %s", m.Pings, m.Unfurls, m)
				}
				for _, call := range r.Calls(method) {
					if call.Params["unfurl_links"] != "false" || call.Params["unfurl_media"] != "false" {
						t.Errorf("sent %v", call.Params)
					}
				}
			})
		}
	}
}

func TestRateLimitIsPassedOnAndTheCardResumed(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	d := r.top()
	for _, step := range []struct {
		method string
		lines  int
	}{{"chat.postMessage", 900}, {"chat.delete", 300}, {"chat.update", 310}} {
		if step.method == "chat.postMessage" {
			r.Inject(step.method, slacktest.Fault{})
		}
		r.Inject(step.method, slacktest.Fault{RetryAfter: 7 * time.Second})
		card, script := scriptCard(step.lines)
		err := r.try(d, card)
		want := chat.RateLimitedError{After: 7 * time.Second, Met: chat.EditLimit}
		if step.method == "chat.postMessage" {
			want.Met = chat.PostLimit
		}
		if limited, ok := errors.AsType[*chat.RateLimitedError](err); !ok || *limited != want {
			t.Fatalf("%s: got %#v, want %+v", step.method, err, want)
		}
		wantWhole(t, r.put(d, card), script)
	}
}

func TestLostReplyIsFoundAfterARestart(t *testing.T) {
	for _, threaded := range []bool{false, true} {
		t.Run(fmt.Sprint("threaded=", threaded), func(t *testing.T) {
			r := newRig(t, slacktest.Options{PageSize: 1})
			d := r.top()
			if threaded {
				d.Thread.Root = chat.MessageID(r.Say(r.alice, r.ops, "go").TS)
			}
			card, script := scriptCard(600)
			r.Inject("chat.postMessage", slacktest.Fault{}, slacktest.Fault{Lost: true})
			if err := r.try(d, card); err == nil || isRefusal(err) {
				t.Fatalf("got %v, want a passing error", err)
			}
			r.restart(func(*Config) {})
			d.Messages = nil
			wantWhole(t, r.put(d, card), script)
		})
	}
}

func TestDeletedPartIsPostedAgainInOrder(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	d := r.top()
	card, script := scriptCard(600)
	r.Delete(r.put(d, card)[1])
	r.restart(func(*Config) {})
	wantWhole(t, r.put(d, card), script)
}

func TestRefusalNamesTheFix(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.Archive(r.ops)
	if err := r.try(r.top(), textCard("hi")); !isRefusal(err) || !strings.Contains(err.Error(), "unarchive") {
		t.Error(err)
	}
	r.RemoveBot(r.ops)
	if err := r.try(r.top(), textCard("hi")); !isRefusal(err) || !strings.Contains(err.Error(), "/invite") {
		t.Error(err)
	}
}
