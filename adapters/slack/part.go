package slack

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"github.com/slack-go/slack"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

const (
	// metadataType has no dot, for which Slack would drop the metadata without an error.
	metadataType = "reprise_card"
	// maxSearched is how far down a channel's top level a post whose reply was lost is looked for.
	maxSearched = 1000
)

// fingerprint tells whether two parts look the same.
type fingerprint string

// part is one message of a card, ready to send.
type part struct {
	index       int
	summary     string
	page        page
	blocks      []slack.Block // the page's rich form
	fingerprint fingerprint
}

func partsOf(card chat.Card) []part {
	summary := cmp.Or(layout.Clip(chat.VisibleProse(strings.TrimSpace(card.Summary)), maxSummary), "…")
	pages := paginate(card)
	parts := make([]part, len(pages))
	for i, page := range pages {
		blocks := page.rich()
		hash := sha256.New()
		_ = json.NewEncoder(hash).Encode(blocks) // sending encodes the same, and reports any failure
		if i == 0 {
			// Edits notify nobody, so a new summary is not worth an edit of every part.
			hash.Write([]byte(summary))
		}
		parts[i] = part{i, summary, page, blocks, fingerprint(hex.EncodeToString(hash.Sum(nil)[:16]))}
	}
	return parts
}

// metadata marks a message as this part of a card. Slack has no other way to make a post idempotent.
func (p part) metadata(card chat.CardID) slack.MsgOption {
	return slack.MsgOptionMetadata(slack.SlackMetadata{
		EventType:    metadataType,
		EventPayload: map[string]any{"card": card, "part": p.index, "fingerprint": p.fingerprint},
	})
}

// findPosted adds to Messages what earlier attempts posted without learning of it.
func (d *delivery) findPosted(ctx context.Context) error {
	found, err := d.search(ctx, func(m message) (int, bool) {
		mark := m.json.Get("metadata.event_payload")
		return int(mark.Get("part").Int()), m.field("metadata.event_type") == metadataType && mark.Get("card").Str == string(d.Card)
	})
	if err != nil {
		return err
	}
	for i := 0; ; i++ {
		m, ok := found[i]
		switch {
		case i < len(d.Messages) && (!ok || m.id() < d.Messages[i]):
			continue
		case i < len(d.Messages):
			d.Messages[i] = m.id()
		case ok && (i == 0 || m.id() > d.Messages[i-1]):
			d.Messages = append(d.Messages, m.id())
		default:
			return nil
		}
		d.shown.Put(address{d.Thread.Channel, d.Messages[i]}, showing{fingerprint(m.field("metadata.event_payload.fingerprint")), d.Revision})
	}
}

// recognizer tells which part of the card one of the bot's messages is, if any.
type recognizer func(message) (part int, ok bool)

// search returns the newest message of each part of the card.
func (d *delivery) search(ctx context.Context, recognize recognizer) (map[int]message, error) {
	self, err := d.identify(ctx)
	if err != nil {
		return nil, err
	}
	found, err := d.searchIn(ctx, self, d.Thread, recognize)
	if errorCode(err) == "thread_not_found" { // a reply to a deleted root lands at the top level
		found, err = d.searchIn(ctx, self, chat.Thread{Channel: d.Thread.Channel}, recognize)
	}
	return found, d.explain("look for an earlier post", err)
}

func (d *delivery) searchIn(ctx context.Context, self *identity, thread chat.Thread, recognize recognizer) (map[int]message, error) {
	where := listing{Thread: thread}
	if len(d.Messages) > 0 {
		where.after = parseTimestamp(string(d.Messages[0])) - 1
	}
	found, searched := map[int]message{}, 0
	for m, err := range d.list(ctx, where, d.fetch) {
		if err != nil {
			return nil, err
		}
		if i, ok := recognize(m); ok && m.isFrom(self) && m.id() > found[i].id() {
			found[i] = m
		}
		// The top level comes newest first, so nothing of the card lies beyond its first part.
		searched++
		if _, ok := found[0]; thread.Root == "" && (ok || searched == maxSearched) {
			break
		}
	}
	return found, nil
}
