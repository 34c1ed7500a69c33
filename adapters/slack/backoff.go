package slack

import (
	"context"
	"errors"

	"github.com/reprise/reprise/bot/chat"
)

// wait pauses after a failure, for as long as Slack asked if it did.
func wait(ctx context.Context, pause *chat.Backoff, failure error) error {
	if asked, limited := retryAfter(failure); limited {
		failure = &chat.RateLimitedError{After: asked}
	}
	return pause.Wait(ctx, failure)
}

// persist calls try until it succeeds, ctx ends or only the operator can help.
func (a *Adapter) persist(ctx context.Context, complaint string, try func(context.Context) error) error {
	var pause chat.Backoff
	for {
		err := try(ctx)
		if err == nil || ctx.Err() != nil {
			return err
		}
		if fault, ok := errors.AsType[*setupError](err); ok {
			return fault
		}
		a.log.Warn(complaint+"; trying again", "error", err)
		if err := wait(ctx, &pause, err); err != nil {
			return err
		}
	}
}

// patiently waits out the rate limits that call meets.
func patiently(ctx context.Context, call func() error) error {
	var pause chat.Backoff
	for {
		err := call()
		_, explained := errors.AsType[*chat.RateLimitedError](err)
		if _, limited := retryAfter(err); !limited && !explained {
			return err
		}
		if err := wait(ctx, &pause, err); err != nil {
			return err
		}
	}
}
