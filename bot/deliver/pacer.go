package deliver

import (
	"errors"
	"sync"
	"time"

	"github.com/reprise/reprise/bot/chat"
)

// crowd is the most times [chat.Limits.Quiet] that new progress waits because others are at work.
const crowd = 5

// pacer shares a platform's rates among all conversations.
type pacer struct {
	limits chat.Limits

	mu      sync.Mutex
	posts   map[chat.ChannelID]*bucket
	edits   *bucket
	sharers int // the processes that spend the same rates
}

func newPacer(limits chat.Limits) *pacer {
	return &pacer{limits: limits, sharers: 1, posts: map[chat.ChannelID]*bucket{}, edits: newBucket(limits.Edit)}
}

// Share has the courier spend only its part of the platform's rates, when several processes have work there.
func (c *Courier) Share(processes int) {
	c.pacer.mu.Lock()
	defer c.pacer.mu.Unlock()
	c.pacer.sharers = max(processes, 1)
}

// send is one use of a platform.
type send struct {
	from    *Outbox
	channel chat.ChannelID
	edit    bool
	urgent  bool
	since   time.Time // when it became urgent; for progress, when its card was made
	ahead   bool      // it is not urgent, and would go before a message that is
}

// attend counts a conversation as at work, until done is called.
func (p *pacer) attend(o *Outbox, channel chat.ChannelID) (done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	posts := p.bucket(channel, false)
	posts.busy++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		posts.busy--
		delete(posts.line, o)
		delete(p.edits.line, o)
	}
}

// take says how long s has to wait. If that is zero, s may go, and must then be settled.
func (p *pacer) take(s send, now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.bucket(s.channel, s.edit)
	b.share(p.sharers, now)
	p.edits.share(p.sharers, now)
	wait := b.wait(s, now)
	if !s.urgent && !s.edit && !s.ahead && b.busy > 1 { // where others are at work, an answer is likelier to need the token
		wait = max(wait, s.since.Add(time.Duration(min(b.busy, crowd))*p.limits.Quiet).Sub(now))
	}
	editedLater := !s.urgent && b != p.edits // as a new message that shows progress is
	if editedLater {
		wait = max(wait, p.edits.wait(s, now))
	}
	if wait > 0 {
		if s.urgent {
			b.line[s.from] = s.since
		}
		return wait
	}
	delete(b.line, s.from)
	if b.flying++; editedLater {
		p.edits.spend(now)
	}
	return 0
}

// settle notes what became of a send.
func (p *pacer) settle(s send, outcome error, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.bucket(s.channel, s.edit)
	b.flying--
	switch limited, ok := errors.AsType[*chat.RateLimitedError](outcome); {
	case !ok:
		b.spend(now)
	case limited.Met != chat.OtherLimit:
		p.bucket(s.channel, limited.Met == chat.EditLimit).refused(limited.After, now)
	}
}

func (p *pacer) bucket(channel chat.ChannelID, edit bool) *bucket {
	if edit || p.limits.Shared {
		return p.edits
	}
	if p.posts[channel] == nil {
		p.posts[channel] = newBucket(p.limits.Post)
	}
	return p.posts[channel]
}
