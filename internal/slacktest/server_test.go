package slacktest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"
)

// spy collects the failures that the server reports.
type spy struct {
	testing.TB
	mu       sync.Mutex
	failures []string
}

func (s *spy) Errorf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, fmt.Sprintf(format, args...))
}

func (s *spy) failed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.failures) > 0
}

// request calls a method with pairs of names and values, and the bot token unless they give another.
func request(t *testing.T, s *Server, method string, pairs ...string) (gjson.Result, http.Header) {
	t.Helper()
	form := url.Values{"token": {BotToken}}
	for pair := range slices.Chunk(pairs, 2) {
		form.Set(pair[0], pair[1])
	}
	response, err := http.PostForm(s.URL()+method, form)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var body json.RawMessage
	if err := json.NewDecoder(response.Body).Decode(&body); err != nil {
		t.Fatal(err)
	}
	return gjson.ParseBytes(body), response.Header
}

func dial(t *testing.T, s *Server) *websocket.Conn {
	t.Helper()
	reply, _ := request(t, s, "apps.connections.open", "token", AppToken)
	conn, response, err := websocket.DefaultDialer.Dial(reply.Get("url").Str, nil)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	t.Cleanup(func() { conn.Close() })
	if hello := next(t, conn); hello.Get("type").Str != "hello" {
		t.Fatalf("the first frame is %s", hello.Raw)
	}
	return conn
}

func next(t *testing.T, conn *websocket.Conn) gjson.Result {
	t.Helper()
	_, frame, err := conn.ReadMessage()
	if err != nil {
		t.Fatal(err)
	}
	return gjson.ParseBytes(frame)
}

func TestBlockKitLimits(t *testing.T) {
	x := func(n int) string { return strings.Repeat("é", n) }
	many := func(n int, item string) string { return strings.Join(slices.Repeat([]string{item}, n), ",") }
	cell := func(n int) string { return `{"type":"raw_text","text":"` + x(n) + `"}` }
	table := func(rows string) string { return `{"type":"table","rows":[` + rows + `]}` }
	actions := func(elements string) string { return `{"type":"actions","elements":[` + elements + `]}` }
	button := func(label int, more string) string { return `{"type":"button","text":` + plain(label) + more + `}` }
	for name, test := range map[string]struct {
		most   int
		blocks func(n int) string
	}{
		"blocks":  {50, func(n int) string { return many(n, `{"type":"divider"}`) }},
		"section": {3000, func(n int) string { return `{"type":"section","text":` + plain(n) + `}` }},
		"fields":  {10, func(n int) string { return `{"type":"section","fields":[` + many(n, plain(1)) + `]}` }},
		"header":  {150, func(n int) string { return `{"type":"header","text":` + plain(n) + `}` }},
		"context": {10, func(n int) string { return `{"type":"context","elements":[` + many(n, plain(1)) + `]}` }},
		"in all": {13200, func(n int) string {
			return `{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"` + x(n) + `"}]}]}`
		}},
		"empty text":   {0, func(n int) string { return `{"type":"section","text":` + plain(1-n) + `}` }},
		"empty cell":   {0, func(n int) string { return table("[" + cell(1-n) + "]") }},
		"one block_id": {1, func(n int) string { return many(n, `{"type":"divider","block_id":"a"}`) }},
		"one action":   {1, func(n int) string { return actions(many(n, button(1, `,"action_id":"a"`))) }},
		"buttons":      {25, func(n int) string { return actions(many(n, button(1, ""))) }},
		"label":        {75, func(n int) string { return actions(button(n, "")) }},
		"value":        {2000, func(n int) string { return actions(button(1, `,"value":"`+x(n)+`"`)) }},
		"tables":       {1, func(n int) string { return many(n, table("["+cell(1)+"]")) }},
		"rows":         {100, func(n int) string { return table(many(n, "["+cell(1)+"]")) }},
		"cells":        {20, func(n int) string { return table("[" + many(n, cell(1)) + "]") }},
		"table text":   {10000, func(n int) string { return table("[" + cell(n) + "]") }},
	} {
		t.Run(name, func(t *testing.T) {
			watched := &spy{TB: t}
			s := New(watched, Options{})
			for n, ok := test.most, true; n <= test.most+1; n, ok = n+1, false {
				reply, _ := request(t, s, "chat.postMessage", "channel", s.Channel("ops").ID, "blocks", "["+test.blocks(n)+"]")
				if reply.Get("ok").Bool() != ok || watched.failed() == ok {
					t.Errorf("at %d: got %.80s, and failed the test: %v", n, reply.Raw, watched.failed())
				}
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	watched := &spy{TB: t}
	s := New(watched, Options{NoRateLimits: true})
	alice, ops, old := s.Member("alice"), s.Channel("ops"), s.Channel("old")
	hers := s.Say(alice, ops, "hello")
	s.Archive(old)
	s.Leave(alice, ops)
	for _, test := range []struct {
		code, method string
		pairs        []string
		defect       bool
	}{
		{"not_authed", "chat.postMessage", []string{"token", ""}, false},
		{"invalid_auth", "chat.postMessage", []string{"token", "xoxb-other"}, false},
		{"not_allowed_token_type", "chat.postMessage", []string{"token", AppToken}, false},
		{"not_in_channel", "chat.postMessage", []string{"channel", s.RemoveBot(s.Channel("other")).ID}, false},
		{"channel_not_found", "chat.postMessage", []string{"channel", s.RemoveBot(s.PrivateChannel("hr")).ID}, false},
		{"is_archived", "chat.postMessage", []string{"channel", old.ID}, false},
		{"user_not_in_channel", "chat.postEphemeral", []string{"user", alice.ID}, false},
		{"cant_update_message", "chat.update", []string{"ts", hers.TS}, false},
		{"message_not_found", "chat.update", []string{"ts", "1700000000.000001"}, false},
		{"no_text", "chat.postMessage", []string{"text", ""}, true},
		{"msg_too_long", "chat.postMessage", []string{"text", strings.Repeat("x", 4001)}, true},
		{"invalid_metadata_format", "chat.postMessage", []string{"metadata", `{"event_type":"a.b","event_payload":{}}`}, true},
		{"invalid_arguments", "chat.postEphemeral", []string{"metadata", "{}"}, true},
		{"unknown_method", "chat.startStream", nil, true},
	} {
		watched.failures = nil
		reply, _ := request(t, s, test.method, append([]string{"channel", ops.ID, "text", "hi"}, test.pairs...)...)
		if got := reply.Get("error").Str; got != test.code || watched.failed() != test.defect {
			t.Errorf("got %q, want %q; failed the test: %v", got, test.code, watched.failed())
		}
	}
	if posted := s.BotMessages(); len(posted) > 0 {
		t.Errorf("a refused call posted %v", posted)
	}
}

func TestMarkupIsLive(t *testing.T) {
	s := New(t, Options{})
	request(t, s, "chat.postMessage", "channel", s.Channel("ops").ID, "text", "<!channel> &lt;!here&gt; @everyone", "blocks",
		`[{"type":"section","text":{"type":"mrkdwn","text":"@here <https://a.example|a> &amp; <!subteam^S1>"}}]`)
	m := s.BotMessages()[0]
	if got, want := fmt.Sprint(m.Text, m.Pings, m.Unfurls), "@here a & @S1[channel here S1] [https://a.example]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPostsAreLimitedByChannel(t *testing.T) {
	s := New(t, Options{RateScale: 0.001})
	for i := range PostBurst + 1 {
		reply, header := request(t, s, "chat.postMessage", "channel", s.Channel("ops").ID, "text", "hi")
		if limited := header.Get("Retry-After") != ""; limited != (i == PostBurst) || reply.Get("ok").Bool() == limited {
			t.Errorf("post %d: %s, Retry-After %q", i, reply.Raw, header.Get("Retry-After"))
		}
	}
	if reply, _ := request(t, s, "chat.postMessage", "channel", s.Channel("dev").ID, "text", "hi"); !reply.Get("ok").Bool() {
		t.Errorf("in another channel: %s", reply.Raw)
	}
}

func TestMentionComesTwiceAndAgainUntilAcknowledged(t *testing.T) {
	s := New(t, Options{Retries: []time.Duration{}})
	question := s.Mention(s.Member("alice"), s.Channel("ops"), "a < b") // while the bot is down
	conn := dial(t, s)
	s.Redeliver()
	var kinds []string
	for range 2 {
		frame := next(t, conn)
		event := frame.Get("payload.event")
		kinds = append(kinds, event.Get("type").Str)
		if event.Get("ts").Str != question.TS || event.Get("text").Str != "<@"+BotUserID+"> a &lt; b" || frame.Get("retry_attempt").Int() != 1 {
			t.Errorf("got %s", frame.Raw)
		}
		if err := conn.WriteJSON(object{"envelope_id": frame.Get("envelope_id").Str}); err != nil {
			t.Fatal(err)
		}
	}
	if slices.Sort(kinds); !slices.Equal(kinds, []string{"app_mention", "message"}) {
		t.Errorf("got %v", kinds)
	}
	s.WaitAcked()
	s.Redeliver()
	request(t, s, "chat.postMessage", "channel", question.Channel, "text", "hi")
	if echo := next(t, conn).Get("payload.event"); echo.Get("bot_id").Str != BotID || echo.Get("subtype").Exists() {
		t.Errorf("the next event is %s, want the bot's own post", echo.Raw)
	}
}

func TestUnacknowledgedEventIsRetriedByItself(t *testing.T) {
	s := New(t, Options{Retries: []time.Duration{0, 0}})
	conn := dial(t, s)
	s.Say(s.Member("alice"), s.Channel("ops"), "hello")
	for want := range int64(3) {
		if frame := next(t, conn); frame.Get("retry_attempt").Int() != want {
			t.Errorf("attempt %d is %s", want, frame.Raw)
		}
	}
}
