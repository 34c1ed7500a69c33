package bot

import (
	"context"
	"time"

	"github.com/reprise/reprise/internal/pace"
	"github.com/reprise/reprise/storage/record"
)

// sweepEvery is how often leases are renewed and orphaned work is looked for.
const sweepEvery = time.Second

func (b *Bot) keepSweeping(ctx context.Context) error {
	for range pace.Every(ctx, sweepEvery) {
		if err := b.sweep(ctx); err != nil && ctx.Err() == nil {
			b.Log.Error("Could not reach the database; trying again", "error", err)
		}
	}
	return nil
}

// sweep takes up the work that timers, other processes or a crash have left.
func (b *Bot) sweep(ctx context.Context) error {
	b.sweeping.Lock()
	defer b.sweeping.Unlock()
	held, err := b.Store.Sweep(ctx, time.Now(), func(c record.Conversation) bool {
		h, mine := b.homes[c.Home]
		return (mine && h.held() || c.Fleeting) && !b.isDraining()
	})
	busy, kept := map[record.Home]bool{}, map[record.ConversationID]bool{}
	for _, h := range held {
		// A session that only waits for a platform's rate has nothing to learn, and there can be thousands.
		if home, ok := b.homes[h.Home]; h.Unread() || !ok || !home.held() || !b.sessions.has(h.ID) {
			b.sessions.wake(h.ID, true)
		}
		busy[h.Home], kept[h.ID] = true, true
	}
	if err == nil { // a session whose lease was taken finds that out by acting on its inbox, and so heeds a Stop too
		b.sessions.nudge(func(id record.ConversationID) bool { return !kept[id] })
	}
	for name, h := range b.homes {
		if busy[name] && err == nil {
			var sharers int
			sharers, err = b.Store.Sharers(ctx, name)
			h.courier.Share(sharers)
		}
	}
	return err
}

// Settled returns once all work has gone as far as it can without a person, and every card is delivered.
func (b *Bot) Settled(ctx context.Context) error {
	if err := b.sweep(ctx); err != nil {
		return err
	}
	return b.sessions.quiet(ctx)
}
