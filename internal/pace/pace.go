// Package pace waits, for as long as a context lasts.
package pace

import (
	"context"
	"iter"
	"time"
)

// Sleep returns after d, or with ctx's error as soon as that ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Every yields the time at once, and then at each multiple of period until ctx ends.
// Loops that keep to multiples wake together, and waking is most of what an idle process costs.
func Every(ctx context.Context, period time.Duration) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for ctx.Err() == nil && yield(time.Now()) {
			now := time.Now()
			_ = Sleep(ctx, now.Truncate(period).Add(period).Sub(now)) // the loop's condition sees an error
		}
	}
}
