package matrix

import (
	"context"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/lazy"
)

const (
	maxReplies = 20  // how far up a chain of plain replies its thread is looked for
	maxPills   = 100 // links of one message that are read as people
)

// translate makes an event of a message or of a reaction that presses a button.
func (c *connection) translate(ctx context.Context, r room, e *event.Event) (heard chat.Event, ok bool, err error) {
	if e.Type == event.EventReaction {
		return c.press(ctx, r, e)
	}
	if heard, ok = c.message(r, e); !ok {
		return heard, false, nil
	}
	if target := relation(e).GetNonFallbackReplyTo(); target != "" {
		parent, err := c.fetch(ctx, r.id, target)
		if err != nil {
			return heard, false, err
		}
		heard.Mentioned = heard.Mentioned || parent != nil && parent.Sender == c.client.UserID
		if heard.Thread == "" {
			if heard.Thread, err = c.threadOf(ctx, r, parent); err != nil {
				return heard, false, err
			}
		}
	}
	if heard.Thread != "" {
		c.latest.Put(chat.Thread{Channel: r.channel, Root: heard.Thread}, e.ID)
	}
	return heard, true, nil
}

var eventID = lazy.Regexp(`^\$[!-~]{1,254}$`)

// relation is never nil. It is known even of an event that stays encrypted.
// No homeserver has checked one that was inside the encryption, so its ids may be anything.
func relation(e *event.Event) *event.RelatesTo {
	var r *event.RelatesTo
	switch content := e.Content.Parsed.(type) {
	case *event.EncryptedEventContent:
		r = content.RelatesTo
	case event.Relatable:
		r = content.OptionalGetRelatesTo()
	}
	if r == nil {
		return &event.RelatesTo{}
	}
	for _, target := range []id.EventID{r.EventID, r.GetReplyTo()} {
		if target != "" && !eventID().MatchString(string(target)) {
			return &event.RelatesTo{Type: "invalid"}
		}
	}
	return r
}

// threadOf is the thread in which a reply to e belongs, for clients that have no threads.
func (c *connection) threadOf(ctx context.Context, r room, e *event.Event) (root chat.MessageID, err error) {
	for hops := 0; e != nil && hops < maxReplies; hops++ {
		related := relation(e)
		if thread := related.GetThreadParent(); thread != "" {
			return chat.MessageID(thread), nil
		}
		above := related.GetReplaceID()
		if above == "" {
			if above = related.GetReplyTo(); !r.direct && related.Type == "" {
				root = chat.MessageID(e.ID)
			}
		}
		if above == "" {
			break
		}
		if e, err = c.fetch(ctx, r.id, above); err != nil {
			return "", err
		}
	}
	return root, nil
}

func (r room) event(e *event.Event) chat.Event {
	// Decrypting does not check that the key belongs to the sender: finding their device does.
	vouched := e.Mautrix.TrustSource != nil && !e.Mautrix.ForwardedKeys && e.Mautrix.TrustState >= id.TrustStateUnset
	return chat.Event{
		Key: e.ID.String(), Channel: r.channel, Message: chat.MessageID(e.ID), Direct: r.direct,
		Author: chat.Matrix.User(e.Sender.String()), Forgeable: r.encrypted && !vouched,
	}
}

// message reads a message. An edit is not one, or a command would run twice.
func (c *connection) message(r room, e *event.Event) (heard chat.Event, ok bool) {
	related := relation(e)
	if related.Type != "" && related.Type != event.RelThread || e.Unsigned.RedactedBecause != nil {
		return heard, false
	}
	heard = r.event(e)
	heard.Thread = chat.MessageID(related.GetThreadParent())
	if e.Type == event.EventEncrypted {
		heard.Unreadable = true
		return heard, true
	}
	content, ok := e.Content.Parsed.(*event.MessageEventContent)
	if !ok || e.Type != event.EventMessage || content.MsgType == "" || content.MsgType == event.MsgVerificationRequest {
		return heard, false
	}

	text := content.Body
	if content.MsgType.IsMedia() {
		text, heard.Files = content.GetCaption(), []chat.Attachment{attachmentOf(content)}
	}
	if related.GetReplyTo() != "" {
		text = event.TrimReplyFallbackText(text)
	}
	var markup string
	if content.Format == event.FormatHTML {
		markup = event.TrimReplyFallbackHTML(content.FormattedBody)
	}
	if r.direct && !heard.Forgeable && r.id == c.memory.read().Private[e.Sender] {
		heard.Text, heard.Secret = text, true
		return heard, true
	}
	heard.Bot = content.MsgType == event.MsgNotice
	heard.Text, heard.Mentioned = withoutMention(text, markup, c.client.UserID, r.nickname)
	heard.Mentioned = heard.Mentioned || content.Mentions.Has(c.client.UserID)
	heard.Text = withIDs(heard.Text, markup, c.client.UserID)
	heard.Attached = hiddenLinks(text, markup)
	return heard, true
}

var (
	anchor = lazy.Regexp(`(?is)<a\s[^>]*?href=["']([^"']*)["'][^>]*>(.*?)</a>`)
	tag    = lazy.Regexp(`<[^>]*>`)
)

// pillOf is the user that a link names, if it names one.
func pillOf(target string) id.UserID {
	parsed, err := url.Parse(target)
	if err != nil {
		return ""
	}
	if uri, err := id.ProcessMatrixToURL(parsed); err == nil {
		return uri.UserID()
	}
	if uri, err := id.ProcessMatrixURI(parsed); err == nil {
		return uri.UserID()
	}
	return ""
}

// withoutMention takes the bot's name off the start of text, where a pill leaves it or a person types it.
func withoutMention(text, markup string, me id.UserID, nickname string) (_ string, mentioned bool) {
	names := []string{me.String(), "@" + me.Localpart(), me.Localpart() + ":"}
	if nickname != "" {
		names = append(names, "@"+nickname, nickname+":")
	}
	for _, link := range anchor().FindAllStringSubmatch(markup, -1) {
		if pillOf(html.UnescapeString(link[1])) == me {
			names, mentioned = append(names, "["+labelOf(link)+"]("+link[1]+")", labelOf(link)), true
		}
	}
	text = strings.TrimSpace(text)
	for _, name := range names {
		if name == "" || len(text) < len(name) || !strings.EqualFold(text[:len(name)], name) {
			continue
		}
		// "@reprise-test" and "@reprise:other.org" are someone else.
		rest := strings.TrimLeft(text[len(name):], ":,")
		if trimmed := strings.TrimLeftFunc(rest, unicode.IsSpace); trimmed != rest || rest == "" || rest[0] == '!' {
			return trimmed, true
		}
	}
	return text, mentioned
}

func labelOf(link []string) string { return html.UnescapeString(tag().ReplaceAllString(link[2], "")) }

// withIDs puts each other person's id where their pill has left a display name, which anyone can take.
func withIDs(text, markup string, me id.UserID) string {
	var done strings.Builder
	for _, link := range anchor().FindAllStringSubmatch(markup, maxPills) {
		user := pillOf(html.UnescapeString(link[1]))
		if user == "" || user == me || strings.Contains(text, user.String()) {
			continue
		}
		name := regexp.MustCompile(`(^|\s)` + regexp.QuoteMeta(strings.ToValidUTF8(fmt.Sprintf("%.200s", labelOf(link)), "")) + `($|[\s,.:;?])`)
		if at := name.FindStringSubmatchIndex(text); at != nil {
			done.WriteString(text[:at[3]] + user.String())
			text = text[at[4]:]
		}
	}
	return done.String() + text
}

// hiddenLinks lists the links that only the formatted body has, as alerts' often are.
func hiddenLinks(text, markup string) string {
	var links []string
	for _, link := range anchor().FindAllStringSubmatch(markup, -1) {
		if target := html.UnescapeString(link[1]); pillOf(target) == "" && !strings.Contains(text, target) {
			links = append(links, labelOf(link)+" ("+target+")")
		}
	}
	return strings.Join(links, "\n")
}

// sameReaction spells alike the reactions that look alike.
var sameReaction = strings.NewReplacer("\uFE0F", "", "\uFE0E", "", "✔", "✅", "☑", "✅", "✖", "❌")

// press reads a reaction. The card's own event says which button each one stands for.
func (c *connection) press(ctx context.Context, r room, e *event.Event) (heard chat.Event, ok bool, err error) {
	reaction := relation(e)
	if reaction.GetAnnotationID() == "" {
		return heard, false, nil
	}
	card, err := c.fetch(ctx, r.id, reaction.EventID)
	if card != nil && card.Sender == c.client.UserID && relation(card).GetReplaceID() != "" {
		card, err = c.fetch(ctx, r.id, relation(card).GetReplaceID())
	}
	if card == nil || card.Sender != c.client.UserID {
		return heard, false, err
	}
	key := sameReaction.Replace(reaction.Key)
	invocation, ok := markOf(card).Buttons[key]
	if !ok { // an edit may have added it
		edited, err := c.markAt(ctx, card, e.Timestamp)
		if invocation, ok = edited.Buttons[key]; !ok {
			return heard, false, err
		}
	}
	heard = r.event(e)
	heard.Message, heard.Thread, heard.Invocation = chat.MessageID(card.ID), chat.MessageID(relation(card).GetThreadParent()), &invocation
	return heard, ok, nil
}
