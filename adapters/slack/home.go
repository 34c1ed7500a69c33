package slack

import (
	"context"
	"encoding/json"

	"github.com/slack-go/slack"

	"github.com/reprise/reprise/bot/chat"
)

const (
	// maxHomes is how many people may wait for their Home tab: ten minutes of Slack's allowance.
	maxHomes = 1024
	// The Home tab has a modal's limits. These leave room for the note that there is more.
	maxHomeBlocks = maxModalBlocks - 1
	maxHome       = maxModal - 1000
)

// homeOpener is who opened the Home tab, if that is the event. The Messages tab sends one too.
func homeOpener(m message) chat.UserID {
	if m.field("type") != "app_home_opened" || m.field("tab") != "home" || m.field("user") == "" {
		return ""
	}
	return chat.Slack.User(m.field("user"))
}

// queueHome never blocks, so that no message waits for a tab.
func (l *listener) queueHome(user chat.UserID) {
	if _, due := l.homeDue.LoadOrStore(user, true); due {
		return
	}
	select {
	case l.homes <- user:
	default:
		l.homeDue.Delete(user)
		l.log.Warn("Too many people are waiting for Slack's Home tab; one was not refreshed", "user", user)
	}
}

// publishHomes takes one tab at a time, so an older status never replaces a newer one.
func (l *listener) publishHomes(ctx context.Context) error {
	for {
		select {
		case user := <-l.homes:
			l.homeDue.Delete(user)
			if err := patiently(ctx, func() error { return l.publishHome(ctx, user) }); err != nil && ctx.Err() == nil {
				l.log.Warn("Could not fill Slack's Home tab", "user", user, "error", err)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *listener) publishHome(ctx context.Context, user chat.UserID) error {
	asking, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	card, err := l.inbox.Status(asking, user)
	if err != nil && ctx.Err() == nil {
		l.log.Warn("Could not read a status for Slack's Home tab", "user", user, "error", err)
		card = chat.Card{Summary: "I could not read your status. Open this tab again in a minute."}
	}
	_, err = l.api.PublishViewContext(ctx, slack.PublishViewContextRequest{UserID: user.Local(), View: homeOf(card)})
	return l.explain("fill the Home tab", err)
}

// homeOf draws as much of a card as the tab holds.
func homeOf(card chat.Card) slack.HomeTabViewRequest {
	line := func(text string) []slack.Block { return viewBlocks(chat.Paragraph{Text: chat.Text{{Text: text}}}) }
	blocks := viewBlocks(card.Blocks...)
	if len(blocks) == 0 {
		blocks = line(card.Summary)
	}
	if len(blocks) == 0 {
		blocks = line("There is nothing to show yet.")
	}
	room := maxHome
	for i, block := range blocks {
		encoded, _ := json.Marshal(block) // sending encodes the same, and reports any failure
		if room -= len(encoded) + len(","); room < 0 || i == maxHomeBlocks {
			blocks = append(blocks[:i], line("There is more than fits here. Type !status in the Messages tab to see it all.")...)
			break
		}
	}
	return slack.HomeTabViewRequest{Type: slack.VTHomeTab, Blocks: slack.Blocks{BlockSet: blocks}}
}
