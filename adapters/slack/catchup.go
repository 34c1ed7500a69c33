package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slack-go/slack"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
)

const (
	// maxDowntime is how far back catching up goes. An older request is stale, and acting on it would surprise.
	maxDowntime = 24 * time.Hour
	// threadLife is how long a thread may have been quiet and still be checked for replies.
	threadLife = 7 * 24 * time.Hour
	// maxOlderRoots is how many messages from before the gap are checked for replies, in each channel.
	maxOlderRoots = 150
	// maxKnownThreads is how many of the bot's own threads are checked besides.
	maxKnownThreads = 200
	// repliesPerMinute is half of Slack's allowance. The rest is for live turns.
	repliesPerMinute = 25
)

// closeGaps catches up whenever messages may have been missed.
func (l *listener) closeGaps(ctx context.Context) error {
	for {
		select {
		case <-l.progress.gaps:
			if err := l.persist(ctx, "Could not catch up with Slack", l.catchUp); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// catchUp stores what was said since the cursor, and moves the cursor only if that was everything.
func (l *listener) catchUp(ctx context.Context) error {
	since, done := l.progress.gap()
	now := l.self.now()
	if limit := now.less(maxDowntime); since < limit {
		l.log.Info("Catching up with Slack on the last day only", "cursor", time.UnixMicro(int64(since)))
		since = limit
	}
	known, err := l.inbox.Threads(ctx, time.Now().Add(-threadLife))
	if err != nil {
		return fmt.Errorf("list the bot's threads: %w", err)
	}
	known = known[:min(len(known), maxKnownThreads)]
	channels, err := l.channels(ctx, known)
	if err != nil {
		return l.explain("list the bot's channels", err)
	}

	s := sweep{listener: l, since: since, checked: map[chat.Thread]bool{}}
	var failures []error // one bad channel must not hold up the others
	for _, channel := range channels {
		failures = append(failures, s.channel(ctx, channel))
	}
	for _, thread := range known {
		if thread.Root != "" && !s.checked[thread] {
			failures = append(failures, s.thread(ctx, thread))
		}
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	if err := l.store(ctx, nil, max(since, now.less(cursorLag))); err != nil {
		return err
	}
	done()
	return nil
}

// channels lists the bot's channels and DMs, those with recent conversations first.
func (a *Adapter) channels(ctx context.Context, known []chat.Thread) ([]chat.ChannelID, error) {
	var all []chat.ChannelID
	seen := map[chat.ChannelID]bool{}
	add := func(id chat.ChannelID) {
		if !seen[id] {
			all, seen[id] = append(all, id), true
		}
	}
	for _, thread := range known {
		add(thread.Channel)
	}
	query := slack.GetConversationsForUserParameters{
		Types: []string{"public_channel", "private_channel", "mpim", "im"}, Limit: pageLimit, ExcludeArchived: true,
	}
	for range maxPages {
		var page []slack.Channel
		var next string
		err := patiently(ctx, func() (err error) {
			page, next, err = a.api.GetConversationsForUserContext(ctx, &query)
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, channel := range page {
			add(chat.Slack.Channel(channel.ID))
		}
		if query.Cursor = next; next == "" {
			break
		}
	}
	return all, nil
}

// sweep is one attempt at catching up.
type sweep struct {
	*listener
	since   timestamp
	checked map[chat.Thread]bool
}

// channel stores a channel's new messages, then the new replies that its history points to.
func (s sweep) channel(ctx context.Context, channel chat.ChannelID) error {
	var missed []chat.Event
	var active []chat.Thread
	older := 0
	for m, err := range s.list(ctx, listing{Thread: chat.Thread{Channel: channel}, after: s.since.less(threadLife)}, s.fetchPatiently) {
		if err != nil {
			return s.unlessRefused(err)
		}
		thread := chat.Thread{Channel: channel, Root: m.id()}
		s.checked[thread] = true
		if parseTimestamp(m.field("latest_reply")) > s.since {
			active = append(active, thread)
		}
		if m.time() <= s.since {
			if older++; older == maxOlderRoots {
				break
			}
		} else if event, ok := m.event(s.self, channel); ok {
			missed = append(missed, event)
		}
	}
	for _, thread := range active {
		replies, err := s.newReplies(ctx, thread)
		if err != nil {
			return err
		}
		missed = append(missed, replies...)
	}
	return s.storeInOrder(ctx, missed)
}

func (s sweep) thread(ctx context.Context, thread chat.Thread) error {
	missed, err := s.newReplies(ctx, thread)
	if err != nil {
		return err
	}
	return s.storeInOrder(ctx, missed)
}

func (s sweep) newReplies(ctx context.Context, thread chat.Thread) ([]chat.Event, error) {
	var missed []chat.Event
	for m, err := range s.list(ctx, listing{Thread: thread, after: s.since}, s.fetchPatiently) {
		if err != nil {
			return nil, s.unlessRefused(err)
		}
		if event, ok := m.event(s.self, thread.Channel); ok && event.Thread != "" {
			missed = append(missed, event)
		}
	}
	return missed, nil
}

func (s sweep) storeInOrder(ctx context.Context, events []chat.Event) error {
	slices.SortFunc(events, func(a, b chat.Event) int { return cmp.Compare(a.Message, b.Message) })
	for batch := range slices.Chunk(events, maxBatch) {
		if err := s.store(ctx, batch, 0); err != nil {
			return fmt.Errorf("store missed messages: %w", err)
		}
	}
	return nil
}

func (s sweep) fetchPatiently(ctx context.Context, l listing, cursor string) (page gjson.Result, err error) {
	if l.Root != "" {
		if err := s.replies.Wait(ctx); err != nil {
			return page, err
		}
	}
	err = patiently(ctx, func() (err error) {
		page, err = s.fetch(ctx, l, cursor)
		return err
	})
	return page, err
}

// unlessRefused passes over a channel that the bot has left and a thread that is gone.
func (s sweep) unlessRefused(err error) error {
	if err = s.explain("read history", err); isRefusal(err) {
		s.log.Debug("Passed over a Slack conversation while catching up", "error", err)
		return nil
	}
	return err
}
