package view

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Skipped says which occurrences did not run.
func Skipped(t record.Terms, m record.Missed) string {
	if m.Count == 1 {
		return "Skipped the run due " + t.Local(m.From) + "."
	}
	return fmt.Sprintf("Skipped %d runs, due from %s to %s.", m.Count, t.Local(m.From), t.Local(m.To))
}

// Unreported tells a schedule's owner that the platform would not take a report.
func Unreported(report record.Card, why error) record.Card {
	notice := record.Notice{Markdown: "A report of one of your schedules could not be posted. `!schedules` in its channel shows the run.", Detail: why.Error()}
	return record.Card{ID: report.ID + "-unreported", Kind: record.CardNotice, Urgent: true, Notice: notice, Away: record.Away{Person: report.Warn}}
}

// proposal shows a schedule or trigger for signing.
func (s scene) proposal(ctx context.Context, c record.Checkpoint) (card chat.Card, err error) {
	order := c.Schedule
	noun := order.Noun()
	card.Blocks = []chat.Block{
		chat.Heading{Text: plain(strings.ToUpper(noun[:1]) + noun[1:] + " " + order.Title)},
		chat.Paragraph{Text: join(plain("Runs "), styled(chat.Bold, order.Words()), plain(", with the rights and secrets of "), person(order.Owner), plain("."))},
		chat.List{Items: conditions(order.Terms)},
	}
	if c.Offer != nil {
		p, err := s.records.Plan(ctx, c.Offer.Plan)
		if err != nil {
			return card, err
		}
		changes, err := s.changes(ctx, p, c.Offer.Previous)
		if err != nil {
			return card, err
		}
		if order.Trigger != nil {
			if p, err = p.Opened(slices.Sorted(maps.Keys(order.Trigger.Mapping))); err != nil {
				return card, err
			}
		}
		card.Blocks = slices.Concat(card.Blocks, stops(p, c.Offer), changes, terms(p, c.Offer))
		card.Buttons = []chat.Button{button("View plan", chat.Neutral, "plans", c.Code)}
	}
	card.Blocks = append(card.Blocks, s.standing(c))
	if c.State.Open() {
		card.Buttons = append(card.Buttons, button("Approve", chat.Primary, "approve", c.Code), button("Deny", chat.Danger, "deny", c.Code))
	}
	addReactions(card.Buttons, c)
	return card, nil
}

func conditions(t record.Terms) (items []chat.Item) {
	say := func(holds bool, words, code string) {
		if holds {
			items = append(items, chat.Item{Text: join(plain(words), styled(chat.Mono, code))})
		}
	}
	if trigger := t.Trigger; trigger != nil {
		say(trigger.Match != "", "Only for alerts that match ", trigger.Match)
		for _, name := range slices.Sorted(maps.Keys(trigger.Mapping)) {
			say(true, "The alert gives ", name+" = $."+trigger.Mapping[name])
		}
		say(trigger.Brief != "", "The model is told: ", trigger.Brief)
		say(true, "Does the same thing at most once in "+plan.Spell(trigger.Cooldown), "")
		return items
	}
	for _, at := range t.First {
		say(true, t.Local(at), "")
	}
	words := map[record.ReportMode]string{
		record.ReportAlways: "Reports every run", record.ReportOnChange: "Reports changes and failures", record.ReportOnFailure: "Reports only failures",
	}[t.Report]
	say(t.To == "", words, "")
	say(t.To != "", words+" to ", t.To.Local())
	overlap := "is skipped"
	if t.Queue {
		overlap = "waits"
	}
	say(!t.When.Once(), "A run "+overlap+" if the one before has not ended", "")
	say(true, "After downtime, starts up to "+plan.Spell(t.Grace)+" late", "")
	return items
}

// stops warns of the steps at which a run would wait for a person.
func stops(p *plan.Plan, offer *record.Offer) []chat.Block {
	var ids []string
	for i, step := range p.Steps {
		if offer.Steps[i].Asks || step.Kind == plan.Agent || step.Tool == "ask_user" || step.Tool == "request_secret" {
			ids = append(ids, string(step.ID))
		}
	}
	if ids == nil {
		return nil
	}
	text := join(styled(chat.Bold, "⚠ Can stop for a person: "+strings.Join(ids, ", ")+"."), plain(" The run then asks in this channel, and waits."))
	return []chat.Block{chat.Paragraph{Text: text}}
}

// fired adds to a run's card what its schedule has to say.
func (s scene) fired(ctx context.Context, t record.Task, at record.Card, card chat.Card) (chat.Card, error) {
	f := t.Run.Firing
	if merged, err := s.merged(ctx, t, at); merged || err != nil {
		return chat.Card{}, err
	}
	origin := dotted(join(plain(f.Terms.Noun()+" "), styled(chat.Mono, string(f.Code))), plain(f.Terms.Words()))
	if f.By != "" {
		origin = dotted(origin, join(plain("run now"), by(f.By)))
	} else if f.Terms.Trigger == nil {
		origin = dotted(origin, plain("due "+f.Terms.Local(f.Due)))
	}
	blocks := []chat.Block{chat.Note{Text: origin}}
	if f.Missed.Count > 0 {
		blocks = append(blocks, chat.Paragraph{Text: plain(Skipped(f.Terms, f.Missed) + " Reprise was not running then.")})
	}
	if f.Overlapped.Count > 0 {
		blocks = append(blocks, chat.Paragraph{Text: plain(Skipped(f.Terms, f.Overlapped) + " The run before had not ended.")})
	}
	if f.Merged > 0 {
		var codes []string
		for _, id := range f.Backlog {
			earlier, err := s.Rows.Task(ctx, id)
			if err != nil {
				return card, err
			}
			codes = append(codes, string(earlier.Run.Code))
		}
		words := fmt.Sprintf("This stands for %s that went well and could not be posted in time. !report shows each; the latest: ", count(f.Merged, "earlier run"))
		blocks = append(blocks, chat.Paragraph{Text: join(plain(words), styled(chat.Mono, strings.Join(codes, " ")))})
	}
	if f.Diff != "" {
		blocks = append(blocks, chat.Note{Text: plain("Changes since the last report")}, chat.Code{Language: "diff", Source: f.Diff})
	}
	if card.Blocks = slices.Insert(card.Blocks, 1, blocks...); at.Away.Channel != "" {
		card.Buttons = nil // they work only in the schedule's channel
	} else if !t.State.Open() && t.State != record.Done {
		card.Notify, card.Over = []record.UserID{t.Actor}, true
	}
	return card, nil
}

// merged reports whether a later report stands for a card that has yet to be posted.
func (s scene) merged(ctx context.Context, t record.Task, card record.Card) (bool, error) {
	f := t.Run.Firing
	if !t.Plain() || f.Report == "" || f.Terms.Trigger != nil || len(card.Messages) > 0 {
		return false, nil
	}
	order, err := s.Rows.Schedule(ctx, f.Schedule)
	if errors.Is(err, storage.ErrNotFound) || order.LastReport == t.ID {
		return false, nil
	} else if err != nil {
		return false, err
	}
	posted, _, err := s.Rows.Delivered(ctx, t.ID, f.Report)
	return !posted, err
}

// picture is a file's card, unless it belongs to a report that has been merged.
func (s scene) picture(ctx context.Context, card record.Card) (chat.Card, error) {
	if card.Task != "" {
		t, err := s.Rows.Task(ctx, card.Task)
		if err != nil {
			return chat.Card{}, err
		}
		if merged, err := s.merged(ctx, t, card); merged || err != nil {
			return chat.Card{}, err
		}
	}
	return s.file(card.File), nil
}
