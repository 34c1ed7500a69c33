package matrix

import (
	"fmt"
	"strings"
	"testing"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

func TestMention(t *testing.T) {
	const pill = `<a href="https://matrix.to/#/%40reprise%3Ax.org">Ops &amp; Co</a>`
	for _, c := range []struct {
		text, markup, want string
		mentioned          bool
	}{
		{"Ops & Co: !plan it", pill + ": !plan it", "!plan it", true},
		{"ask Ops & Co", "ask " + pill, "ask Ops & Co", true},
		{"[Ops & Co](https://matrix.to/#/%40reprise%3Ax.org) hi", pill + " hi", "hi", true},
		{"@Reprise,\u00a0/plan", "", "/plan", true},
		{"@reprise:x.org hi", "", "hi", true},
		{"Helper: hi", "", "hi", true},
		{"@reprise", "", "", true},
		{"@reprise:other.org hi", "", "@reprise:other.org hi", false},
		{"@reprise-test hi", "", "@reprise-test hi", false},
		{"reprise is slow", "", "reprise is slow", false},
	} {
		if got, mentioned := withoutMention(c.text, c.markup, "@reprise:x.org", "Helper"); got != c.want || mentioned != c.mentioned {
			t.Errorf("%q gave %q, %v", c.text, got, mentioned)
		}
	}
}

func TestMessageIsReadAsTyped(t *testing.T) {
	const reply = `,"m.relates_to":{"m.in_reply_to":{"event_id":%q}}`
	const html = `,"format":"org.matrix.custom.html","formatted_body":%q`
	for _, c := range []struct{ body, more, want string }{
		{"!run p a=*x* b=<i>&amp;", fmt.Sprintf(html, "!run p a=<em>x</em> b=&lt;i&gt;&amp;amp;"), "!run p a=*x* b=<i>&amp;"},
		{"> <@reprise:x.org> !approve AB\n> more\n\n!deny AB", fmt.Sprintf(reply, "$card"), "!deny AB"},
		{"> <@eve:x.org> no reply\n\nso it stays", "", "> <@eve:x.org> no reply\n\nso it stays"},
		{"!offboard Al", fmt.Sprintf(html, `!offboard <a href="https://matrix.to/#/@al:x.org">Al</a>`), "!offboard @al:x.org"},
		{"ask Al", fmt.Sprintf(reply+html, "$card", `<mx-reply><a href="https://matrix.to/#/@eve:x.org">Al</a></mx-reply>ask Al`), "ask Al"},
		// Inside encryption no homeserver has checked the id, which would name a conversation.
		{"!help", `,"m.relates_to":{"rel_type":"m.thread","event_id":"$a\u0000"}`, ""},
		{"!help", fmt.Sprintf(reply, "../state"), ""},
	} {
		conn := offline()
		e, _ := conn.open(t.Context(), testRoom, wire(t, fmt.Sprintf(`"type":"m.room.message","content":{"msgtype":"m.text","body":%q%s}`, c.body, c.more)))
		if heard, ok := conn.message(room{id: testRoom}, e); heard.Text != c.want || ok != (c.want != "") || heard.Mentioned {
			t.Errorf("%q gave %+v, %t", c.body, heard, ok)
		}
	}
}

func TestOnlyTheSendersOwnDeviceVouchesForAnEvent(t *testing.T) {
	device := &id.Device{}
	for name, c := range map[string]struct {
		info      event.MautrixInfo
		forgeable bool
	}{
		"their device":      {event.MautrixInfo{WasEncrypted: true, TrustSource: device}, false},
		"in clear":          {event.MautrixInfo{}, true},
		"an unknown device": {event.MautrixInfo{WasEncrypted: true}, true},
		"a forwarded key":   {event.MautrixInfo{WasEncrypted: true, TrustSource: device, ForwardedKeys: true}, true},
		"a barred device":   {event.MautrixInfo{WasEncrypted: true, TrustSource: device, TrustState: id.TrustStateBlacklisted}, true},
	} {
		if got := (room{encrypted: true}).event(&event.Event{Mautrix: c.info}).Forgeable; got != c.forgeable {
			t.Errorf("%s: forgeable is %t", name, got)
		}
	}
}

func TestLinksOfAnAlertAreKept(t *testing.T) {
	got := hiddenLinks("Disk full", `<a href="https://g.example/d?a=1&amp;b=2"><b>Disk</b> full</a> <a href="https://matrix.to/#/@a:b">a</a>`)
	if got != "Disk full (https://g.example/d?a=1&b=2)" {
		t.Error(got)
	}
}

func FuzzMentionOnlyTakesOffTheStart(f *testing.F) {
	f.Add("Bot: hi", `<a href="matrix:u/reprise:x.org">Bot</a>: hi`, "İ")
	f.Fuzz(func(t *testing.T, text, markup, nickname string) {
		if got, _ := withoutMention(text, markup, "@reprise:x.org", nickname); !strings.HasSuffix(strings.TrimSpace(text), got) {
			t.Errorf("%q gave %q", text, got)
		}
	})
}
