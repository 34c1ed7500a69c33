package deliver

import (
	"context"
	"time"

	"github.com/reprise/reprise/bot/chat"
)

const (
	typingCheck = 400 * time.Millisecond // so a quick answer shows no typing at all
	typingLasts = 10 * time.Second
)

// ShowTyping has the bot seen to type while it is busy, until ctx ends.
func ShowTyping(ctx context.Context, typist chat.Typist, channel chat.ChannelID, busy func() bool) {
	var until time.Time
	for tick := time.Tick(typingCheck); ctx.Err() == nil; {
		select {
		case <-tick:
		case <-ctx.Done():
		}
		switch working := ctx.Err() == nil && busy(); {
		case working && time.Until(until) < typingLasts/2:
			typist.Typing(ctx, channel, typingLasts)
			until = time.Now().Add(typingLasts)
		case !working && time.Now().Before(until):
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			typist.Typing(last, channel, 0)
			cancel()
			until = time.Time{}
		}
	}
}
