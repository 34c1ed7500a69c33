package audit

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/storage/record"
)

var slackTimestamp = lazy.Regexp(`^\d+\.\d+$`)

// Link is the address of an entry's message, or else of its thread or channel. The terminal has none.
func Link(e record.Entry) string {
	channel := url.QueryEscape(e.Channel.Local())
	switch e.Channel.Platform() {
	case record.Slack:
		link := "https://slack.com/archives/" + channel
		thread := slackTimestamp().FindString(string(e.Thread))
		message := cmp.Or(slackTimestamp().FindString(string(e.Message)), thread)
		if message != "" {
			link += "/p" + strings.Replace(message, ".", "", 1)
		}
		if thread != "" && thread != message {
			link += "?thread_ts=" + thread + "&cid=" + channel
		}
		return link
	case record.Matrix:
		link := "https://matrix.to/#/" + channel
		if event := cmp.Or(e.Message, e.Thread); event != "" {
			link += "/" + url.QueryEscape(string(event))
		}
		return link
	default:
		return ""
	}
}
