package inbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/schedule"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// ErrNoTrigger reports that nothing listens to a webhook.
var ErrNoTrigger = errors.New("no trigger listens to this webhook yet: set one with !trigger")

// Alert stores a webhook's alert for each of the home's triggers that it fits.
func (in *Inbox) Alert(ctx context.Context, webhook string, a chat.Alert) error {
	triggers, err := in.Store.Triggers(ctx, record.Terms{Trigger: &record.Trigger{Webhook: webhook}}.Source(""))
	if err != nil {
		return err
	}
	scrubber := in.Commands.Gate.Scrubber
	a.Title, a.Text = scrubber.Text(a.Title), scrubber.Text(a.Text)
	if scrubbed := []byte(scrubber.Text(string(a.Body))); json.Valid(scrubbed) {
		a.Body = scrubbed
	} else {
		a.Body = nil
	}
	var arrivals []storage.Arrival
	open, err := in.Commands.Roles.Config.Webhooks[webhook].Channels, ErrNoTrigger
	for _, s := range triggers {
		if record.Home(s.Channel.Platform()) != in.Home {
			continue
		}
		if open != nil && !slices.Contains(open, s.Channel) {
			if s.Paused == "" { // it learns that it has lost the webhook, and nothing of the alert
				arrival, _ := in.alert(s, chat.Alert{Key: "lost " + a.Key})
				arrivals = append(arrivals, arrival)
			}
			continue
		}
		err = nil
		if arrival, fits := in.alert(s, a); fits || a.Resolved {
			arrival.Overheard = !fits // the end of an alert is worded differently, and still belongs in its thread
			arrival.Incident = &storage.Incident{Name: record.DigestOf(fmt.Appendln(nil, s.ID, a.Group)), Over: a.Resolved}
			arrivals = append(arrivals, arrival)
		}
	}
	if len(arrivals) == 0 {
		return err
	}
	if taken := in.taken(ctx, arrivals, a.Delivery); taken != nil {
		return taken
	}
	return cmp.Or(in.receive(ctx, "", arrivals), err)
}

// taken gives [chat.ErrTaken] if an arrival's key is stored from another delivery, so that its sender is not told that it counted.
func (in *Inbox) taken(ctx context.Context, arrivals []storage.Arrival, delivery string) error {
	if delivery == "" {
		return nil
	}
	for _, a := range arrivals {
		switch body, err := in.Store.Received(ctx, a.To.Channel, a.Key); {
		case errors.Is(err, storage.ErrNotFound):
		case err != nil:
			return err
		case gjson.GetBytes(body, "delivery").Str != delivery:
			return chat.ErrTaken
		}
	}
	return nil
}

// posted returns what the channel's rules make of another bot's post.
func (in *Inbox) posted(ctx context.Context, e chat.Event) (arrivals []storage.Arrival, err error) {
	a := schedule.Posted(e)
	if a.Resolved || e.Forgeable {
		return nil, nil
	}
	triggers, err := in.Store.Triggers(ctx, record.Terms{Trigger: &record.Trigger{Bot: e.Author}}.Source(e.Channel))
	for _, s := range triggers {
		if arrival, fits := in.alert(s, a); fits {
			arrival.To.Thread = e.Message
			arrivals = append(arrivals, arrival)
		}
	}
	return arrivals, err
}

func (in *Inbox) alert(s record.Schedule, a chat.Alert) (storage.Arrival, bool) {
	heard, fits := schedule.Hear(s, a)
	body, _ := json.Marshal(item{Alert: &heard, Delivery: a.Delivery}) // its body is valid
	return storage.Arrival{To: record.Conversation{Channel: s.Channel, Home: in.Home}, Key: string(s.ID) + " " + a.Key, Body: body}, fits
}
