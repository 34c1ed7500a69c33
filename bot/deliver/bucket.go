package deliver

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/reprise/reprise/bot/chat"
)

// wary is how long after a platform's last refusal its stated rate binds urgent messages too.
const wary = time.Minute

// bucket follows one of a platform's rates. What a person waits for goes at once
// unless the platform has objected, and then in turn. Progress gets what is left over.
//
// A send is paid for when it returns, so that the bucket never runs ahead of the platform's own.
type bucket struct {
	chat.Rate // this process's share
	whole     chat.Rate
	tokens    *rate.Limiter
	blocked   time.Time // until when the platform last asked to wait

	flying int                   // sends that have not returned
	busy   int                   // conversations at work whose new messages it pays for
	line   map[*Outbox]time.Time // those with an urgent message waiting, and since when
}

func newBucket(r chat.Rate) *bucket {
	return &bucket{Rate: r, whole: r, tokens: rate.NewLimiter(rate.Every(r.Every), r.Burst), line: map[*Outbox]time.Time{}}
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
	if b.Every == 0 || s.urgent && len(b.line) == 0 && now.After(b.blocked.Add(wary)) {
		return 0
	}
	short := float64(b.needs(s)+b.flying) - b.tokens.TokensAt(now)
	return max(time.Duration(short*float64(b.Every)), 0)
}

// needs is how many tokens the bucket must hold for s to take one.
func (b *bucket) needs(s send) int {
	owed := 2 * b.busy // each may need an approval and an answer
	switch {
	case s.urgent:
		turn := 1
		for other, since := range b.line {
			if other != s.from && since.Before(s.since) {
				turn++
			}
		}
		return turn
	case s.ahead && b.busy > 1:
		return max(b.Burst, owed)
	}
	return min(max(1+b.Burst/2, owed), b.Burst) // a full bucket gains nothing by waiting
}

// spend runs into no more debt than one token: a platform may allow a longer burst than it states.
func (b *bucket) spend(now time.Time) {
	if b.tokens.TokensAt(now) > 0 {
		b.tokens.ReserveN(now, 1)
	}
}

// refused notes that the platform has no whole token left. The part of one that
// has built up is kept, since a platform may round the wait up to whole seconds.
func (b *bucket) refused(after time.Duration, now time.Time) {
	b.blocked = now.Add(after)
	b.tokens.AllowN(now, max(int(b.tokens.TokensAt(now))-b.flying, 0))
}
