package slack

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/slacktest"
	"github.com/reprise/reprise/internal/testenv"
)

// payload is a public payload, and the event that it must become.
type payload struct {
	file string
	self string         // the bot's id in it
	swap []string       // pairs of old and new text
	add  map[string]any // members for the message; nil removes one
	want *chat.Event
}

func said(channel, ts, user string, e chat.Event) *chat.Event {
	e.Key, e.Message, e.Channel, e.Author = ts, chat.MessageID(ts), chat.Slack.Channel(channel), chat.Slack.User(user)
	return &e
}

func payloads(t *testing.T, dir string) []payload {
	const ts, self, press = "1700000000.000100", "U00FAKEBOT01", `"value": "{\"command\":\"approve\",\"text\":\"K7\"}", "action_ts"`
	mention := said("C00FAKECHAN1", "1766458026.240809", "U00FAKEUSER1", chat.Event{Text: "1", Mentioned: true})
	alert := map[string]any{"type": "message", "subtype": "bot_message", "bot_id": "B1", "channel": "C1", "ts": ts}
	approve := &chat.Invocation{Command: "approve", Text: "K7"}
	field := func(file, path string) string { return gjson.Get(readPayload(t, dir, file), path).Str }
	return []payload{
		{file: "app-mention", self: self, want: mention},
		{file: "app-mention-as-message", self: self, want: mention},
		{file: "thread-reply", want: said("C00FAKECHAN1", "1766458031.859009", "U00FAKEUSER1", chat.Event{Text: "2", Thread: "1766458026.240809"})},
		{file: "thread-broadcast", want: said("C111", "1633670813.007500", "U111", chat.Event{Text: "Hi there!", Thread: "1633663824.000500"})},
		{file: "dm", want: said("D0ACX51K95H", "1771442483.260129", "U0ADXQT6CRW", chat.Event{Text: "hello hello", Direct: true})},
		{file: "file-share", want: said("C111", "1652227646.593159", "U111", chat.Event{Text: "Hi there!", Files: []chat.Attachment{{Name: "file.png", Ref: "F111"}}})},
		{file: "app-mention-with-file", self: self, want: said("C00FAKECHAN3", "1770241970.822989", "U00FAKEUSER2",
			chat.Event{Text: "[AI] I don't really understand this explanation.", Mentioned: true, Files: []chat.Attachment{{Name: "image.png", Ref: "F0AD236ATJN"}}})},
		{file: "pasted-table", want: said("C00FAKECHAN1", "1786120899.208429", "U00FAKEUSER1", chat.Event{
			Text: "Which devices support remote firmware upgrades?", Attached: "Manufacturer | Identifier Listed | Units\nSamsung | QB55C | 3"})},
		{file: "rich-text", add: map[string]any{"channel": "C1", "edited": nil},
			want: said("C1", "1573737632.000800", "W12345678", chat.Event{Text: field("rich-text", "text")})},
		{file: "rich-text", add: map[string]any{"channel": "C1", "edited": nil, "text": ""}, want: said("C1", "1573737632.000800", "W12345678", chat.Event{
			Attached: "@W12345678\n\n• test\n• aaaa\n\n\n1. foo\n2. bar\n3. baz\n> something important\n```\npackage example\n\nclass Foo\n```\n\nbold something italic"})},
		{file: "connect-external-user"}, // as published, it has no ts
		{file: "connect-external-user", self: "U04T5KKKLUE", add: map[string]any{"ts": ts, "text": "<@" + slacktest.BotUserID + "> hi"},
			want: said("C04T3ACM40K", ts, "W013QGS7BPF", chat.Event{Text: "hi", Mentioned: true})},

		{file: "app-mention-from-bot", self: "U111", want: said("C111", "1707288078.718469", "B111", chat.Event{Text: "hey", Mentioned: true, Bot: true})},
		{file: "connect-bot-message", want: said("C111", "1605835904.008100", "U234", chat.Event{Text: "Hi there!", Bot: true})},
		{file: "alert-alertmanager", add: alert, want: said("C1", ts, "B1", chat.Event{Bot: true,
			Attached: "[FIRING:2] FaultMavenSLAAtRisk (faultmaven-api backend warning) (http://alertmanager.monitoring:9093/#/alerts?receiver=warning-receiver)"})},
		{file: "alert-grafana", add: alert, want: said("C1", ts, "B1", chat.Event{Bot: true,
			Attached: "[FIRING:1] TestAlert Test Folder Grafana (?orgId=1)\n" + field("alert-grafana", "attachments.0.text") + "Grafana v12.2.1"})},

		{file: "connect-bot-message", self: "U234"},
		{file: "own-bot-reply", self: self},
		{file: "app-mention-edited", self: "U111"},
		{file: "message-changed"},
		{file: "message-changed-by-bot", self: self},
		{file: "message-changed-tombstone"},
		{file: "message-deleted"},
		{file: "view-submission"},

		{file: "block-actions"}, // another app's button holds no invocation
		{file: "block-actions-ephemeral"},
		{file: "block-actions", swap: []string{`"action_ts"`, press}, want: &chat.Event{
			Key: "press:U00FAKEUSER2:1769220166.113300", Channel: chat.Slack.Channel("C00FAKECHAN2"), Thread: "1769220155.940449",
			Message: "1769220161.503009", Author: chat.Slack.User("U00FAKEUSER2"), Invocation: approve}},
		{file: "block-actions-ephemeral", swap: []string{`"action_ts"`, press}, want: &chat.Event{
			Key: "press:U00FAKEUSER2:1771126610.436992", Channel: chat.Slack.Channel("C00FAKECHAN3"), Thread: "1771126602.612659",
			Message: "1771126609.000200", Author: chat.Slack.User("U00FAKEUSER2"), Invocation: approve}},
		{file: "slash-command"},
		{file: "slash-command", swap: []string{"/test-feedback", "/plan", "C00FAKECHAN3", "C1OPS"}, want: &chat.Event{
			Key: "slash:1111111111.2222222222.placeholder", Channel: chat.Slack.Channel("C1OPS"), Author: chat.Slack.User("U00FAKEUSER2"),
			Invocation: &chat.Invocation{Command: "plan", Text: "some arguments here"}}},
	}
}

func readPayload(t *testing.T, dir, file string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, file+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// send delivers the payload in the envelope that Slack would use.
func (p payload) send(r *rig, text string) {
	if p.self != "" {
		p.swap = append(p.swap, p.self, slacktest.BotUserID)
	}
	var body map[string]any
	if err := json.Unmarshal([]byte(strings.NewReplacer(p.swap...).Replace(text)), &body); err != nil {
		r.t.Fatal(err)
	}
	kind := slacktest.EventsAPI
	switch {
	case body["command"] != nil:
		kind = slacktest.SlashCommands
	case body["trigger_id"] != nil:
		kind = slacktest.Interactive
	case body["event"] == nil:
		body = map[string]any{"type": "event_callback", "event": body}
	}
	if event, ok := body["event"].(map[string]any); ok {
		maps.Copy(event, p.add)
		maps.DeleteFunc(event, func(_ string, value any) bool { return value == nil })
	}
	data, _ := json.Marshal(body) // it was just decoded
	r.Send(kind, data)
}

func TestPublicPayloads(t *testing.T) {
	dir := testenv.Data(t, "slack-events")
	covered := map[string]bool{}
	for _, p := range payloads(t, dir) {
		covered[p.file+".json"] = true
		t.Run(p.file, func(t *testing.T) {
			r := newRig(t, slacktest.Options{})
			r.listen()
			p.send(r, readPayload(t, dir, p.file))
			r.WaitAcked()
			var want []chat.Event
			if p.want != nil {
				want = append(want, *p.want)
			}
			if diff := cmp.Diff(want, r.inbox.heard()); diff != "" {
				t.Error(diff)
			}
		})
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	for _, file := range files {
		if !covered[filepath.Base(file)] {
			t.Errorf("%s has no case", file)
		}
	}
}
