package deliver

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/reprise/reprise/bot/chat"
)

// wary is how long after a platform's last refusal its stated rate binds urgent messages too.
const wary = time.Minute

// pacer shares a platform's rates among all conversations. What a person waits
// for goes at once unless the platform has objected. Progress leaves half of each
// bucket, and a message for each conversation at work, to the answers that are to come.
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
	channel chat.ChannelID
	edit    bool
	urgent  bool
	ahead   bool // it is not urgent, and would go before a message that is
}

// attend counts a conversation as at work in a channel, until done is called.
func (p *pacer) attend(channel chat.ChannelID) (done func()) {
	count := func(n int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.bucket(channel, false).busy += n
	}
	count(1)
	return func() { count(-1) }
}

// take spends the budget for s and returns zero, or says how long to wait.
func (p *pacer) take(s send, now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	needed := []*bucket{p.bucket(s.channel, s.edit)}
	if !s.edit && !s.urgent && !p.limits.Shared {
		needed = append(needed, p.edits) // a message that shows progress has to be edited later
	}
	var wait time.Duration
	for _, b := range needed {
		b.share(p.sharers, now)
		wait = max(wait, b.wait(s, now))
	}
	if wait == 0 {
		for _, b := range needed {
			b.tokens.AllowN(now, 1)
		}
	}
	return wait
}

// refused notes the platform's request to wait, and sets the bucket by it: one message
// may go when the wait is over. A bucket that ran ahead of the platform's would meet more refusals.
func (p *pacer) refused(channel chat.ChannelID, limited *chat.RateLimitedError, now time.Time) {
	if limited.Met == chat.OtherLimit {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.bucket(channel, limited.Met == chat.EditLimit)
	b.blocked, b.tokens = now.Add(limited.After), rate.NewLimiter(rate.Every(b.Every), b.Burst)
	b.tokens.AllowN(b.blocked, b.Burst-1)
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

type bucket struct {
	chat.Rate // this process's share
	whole     chat.Rate
	tokens    *rate.Limiter
	blocked   time.Time // until when the platform last asked to wait
	busy      int       // the conversations at work whose new messages it pays for
}

func newBucket(r chat.Rate) *bucket {
	return &bucket{Rate: r, whole: r, tokens: rate.NewLimiter(rate.Every(r.Every), r.Burst)}
}

func (b *bucket) share(n int, now time.Time) {
	if b.Rate = (chat.Rate{Every: b.whole.Every * time.Duration(n), Burst: (b.whole.Burst + n - 1) / n}); b.tokens.Limit() != rate.Every(b.Every) {
		b.tokens.SetLimitAt(now, rate.Every(b.Every))
		b.tokens.SetBurstAt(now, b.Burst)
	}
}

func (b *bucket) wait(s send, now time.Time) time.Duration {
	if now.Before(b.blocked) {
		return b.blocked.Sub(now)
	}
	if b.Every == 0 || s.urgent && now.After(b.blocked.Add(wary)) {
		return 0
	}
	want := 1
	if !s.urgent {
		want += max(b.Burst/2, b.busy)
	}
	if !s.ahead || b.busy <= 1 { // a full bucket gains nothing by waiting
		want = min(want, b.Burst)
	}
	return max(time.Duration((float64(want)-b.tokens.TokensAt(now))*float64(b.Every)), 0)
}
