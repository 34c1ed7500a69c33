package slack

import (
	"context"
	"errors"
	"time"

	"github.com/reprise/reprise/bot/chat"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 15 * time.Second
)

// backoff is a pause that doubles. The zero value starts over.
type backoff struct{ last time.Duration }

// wait pauses after a failure, for at least as long as Slack asked.
func (b *backoff) wait(ctx context.Context, failure error) error {
	b.last = min(max(2*b.last, firstPause), longestPause)
	asked, _ := retryAfter(failure)
	if limited, ok := errors.AsType[*chat.RateLimitedError](failure); ok {
		asked = limited.After
	}
	select {
	case <-time.After(max(b.last, asked)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// persist calls try until it succeeds, ctx ends or only the operator can help.
func (a *Adapter) persist(ctx context.Context, complaint string, try func(context.Context) error) error {
	var pause backoff
	for {
		err := try(ctx)
		if err == nil || ctx.Err() != nil {
			return err
		}
		if fault, ok := errors.AsType[*setupError](err); ok {
			return fault
		}
		a.log.Warn(complaint+"; trying again", "error", err)
		if err := pause.wait(ctx, err); err != nil {
			return err
		}
	}
}

// patiently waits out the rate limits that call meets.
func patiently(ctx context.Context, call func() error) error {
	var pause backoff
	for {
		err := call()
		if _, limited := retryAfter(err); !limited {
			return err
		}
		if err := pause.wait(ctx, err); err != nil {
			return err
		}
	}
}
