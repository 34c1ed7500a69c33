package slack

import (
	"context"

	"github.com/reprise/reprise/bot/chat"
)

// Download implements [chat.Platform].
func (*Adapter) Download(context.Context, chat.Attachment) ([]byte, error) {
	return nil, &chat.RefusedError{Reason: "Files cannot be read from Slack."}
}
