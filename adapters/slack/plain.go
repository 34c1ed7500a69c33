package slack

import (
	"strings"

	"github.com/slack-go/slack"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

// plain draws a page with only Slack's simplest blocks, for when it refuses the rich form.
func (p page) plain() []slack.Block {
	var blocks []slack.Block
	for text := layout.Plain(p.blocks); text != ""; {
		var head string
		head, text = layout.Cut(text, maxTextObject)
		if run := (chat.Text{{Text: head}}); fitsPlainText(run, maxTextObject) {
			blocks = append(blocks, slack.NewSectionBlock(plainText(head), nil, nil))
		} else { // escaping could make it five times as long as a message may be
			blocks = append(blocks, slack.NewRichTextBlock("", section(run, 0)))
		}
	}
	// Plain text cannot notify. This markup holds checked ids and nothing else.
	var mentions []string
	for _, id := range p.notify {
		if isGroup(id) {
			mentions = append(mentions, "<!subteam^"+id.Local()+">")
		} else {
			mentions = append(mentions, "<@"+id.Local()+">")
		}
	}
	if len(mentions) > 0 {
		blocks = append(blocks, slack.NewContextBlock("", slack.NewTextBlockObject(slack.MarkdownType, strings.Join(mentions, " "), false, true)))
	}
	return append(blocks, p.actions()...)
}
