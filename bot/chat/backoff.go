package chat

import (
	"context"
	"errors"
	"time"

	"github.com/reprise/reprise/internal/pace"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 15 * time.Second
)

// Backoff is a pause that doubles with each failure in a row. The zero value starts over.
type Backoff struct{ last time.Duration }

// Next is how long to wait after a failure. Where the platform has said, that is how long.
func (b *Backoff) Next(failure error) time.Duration {
	if limited, ok := errors.AsType[*RateLimitedError](failure); ok && limited.After > 0 {
		return limited.After
	}
	b.last = min(max(2*b.last, firstPause), longestPause)
	return b.last
}

// Wait pauses after a failure, unless ctx ends first.
func (b *Backoff) Wait(ctx context.Context, failure error) error {
	return pace.Sleep(ctx, b.Next(failure))
}
