package slack

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

// shareDelay is how long Slack is given to show a file: it scans one after it has answered.
const shareDelay = 15 * time.Second

var errNotShownYet = errors.New("Slack may be about to show the file")

// cardAddress locates a card.
type cardAddress struct {
	thread chat.Thread
	id     chat.CardID
}

// share posts a file once. Slack does not say which message shows it, so the file's id stands for that.
func (d *delivery) share(ctx context.Context, file chat.File) error {
	file.Name = cmp.Or(layout.Clip(chat.VisibleCode(strings.Join(strings.Fields(file.Name), " ")), maxFileName), "file")
	switch {
	case len(d.Messages) > 0:
		return nil
	case len(file.Data) > chat.MaxFile:
		return errTooLarge
	case len(file.Data) == 0: // Slack takes no empty file
		return d.show(ctx, aboutFile(file, " is empty."))
	case d.isPrivate():
		return d.show(ctx, aboutFile(file, " is for you alone, and Slack would show it to everyone here. Ask for it in a DM."))
	}
	if d.Unsure {
		if err := d.findShared(ctx, file); err != nil || len(d.Messages) > 0 {
			return err
		}
	}
	id, err := d.upload(ctx, file)
	if err == nil {
		err = d.complete(ctx, id, file)
	}
	return err
}

func aboutFile(file chat.File, words string) chat.Card {
	text := chat.Text{{Text: file.Name, Style: chat.Mono}, {Text: words}}
	return chat.Card{Summary: text.String(), Blocks: []chat.Block{chat.Paragraph{Text: text}}}
}

// upload hands Slack the bytes. Nobody sees them yet, so it is safe to repeat.
func (d *delivery) upload(ctx context.Context, file chat.File) (id string, err error) {
	slot, err := d.api.GetUploadURLExternalContext(ctx, slack.GetUploadURLExternalParameters{FileName: file.Name, FileSize: len(file.Data)})
	if err != nil {
		return "", d.explainOptional("take a file", writeScope, err)
	}
	if !d.config.isFileHost(slot.UploadURL) {
		return "", &chat.RefusedError{Reason: "The address for uploads is on neither a file host of Slack's nor the host of SLACK_API_URL: check SLACK_API_URL"}
	}
	err = d.fileAPI.UploadToURL(ctx, slack.UploadToURLParameters{UploadURL: slot.UploadURL, Filename: file.Name, Reader: bytes.NewReader(file.Data)})
	return slot.FileID, d.explain("upload a file", err)
}

// complete shows an uploaded file. Its caption holds none of the card's words, since Slack would preview a link in it.
func (d *delivery) complete(ctx context.Context, id string, file chat.File) error {
	size := slack.NewRichTextSectionTextElement(fmt.Sprintf("%d bytes", len(file.Data)), nil)
	request := slack.CompleteUploadExternalParameters{
		Files: []slack.FileSummary{{ID: id, Title: file.Name}}, Channel: d.Thread.Channel.Local(), ThreadTimestamp: string(d.Thread.Root),
		Blocks: slack.Blocks{BlockSet: []slack.Block{slack.NewRichTextBlock(d.fileMark(), slack.NewRichTextSection(size))}},
	}
	_, err := d.api.CompleteUploadExternalContext(ctx, request)
	if refusesBlocks(err) {
		request.Blocks = slack.Blocks{}
		_, err = d.api.CompleteUploadExternalContext(ctx, request)
	}
	_, limited := retryAfter(err)
	if err = d.explainOptional("share a file", writeScope, err); err == nil {
		d.Messages = []chat.MessageID{chat.MessageID(id)}
	} else if !limited && !isRefusal(err) {
		d.sharing.Put(cardAddress{d.Thread, d.Card}, struct{}{})
	}
	return err
}

// fileMark is the id of a caption's block. It names the card, since a shared file takes no metadata.
func (d *delivery) fileMark() string {
	return fmt.Sprintf("%s_%.16x", metadataType, sha256.Sum256([]byte(d.Card)))
}

// findShared sets Messages if an earlier attempt shared the file without learning of it.
func (d *delivery) findShared(ctx context.Context, file chat.File) error {
	mark := d.fileMark()
	found, err := d.search(ctx, func(m message) (int, bool) {
		if block := m.field("blocks.0.block_id"); block != "" {
			return 0, block == mark
		}
		// Slack did not take the caption.
		return 0, m.field("files.0.title") == file.Name && m.json.Get("files.0.size").Int() == int64(len(file.Data))
	})
	if m, ok := found[0]; ok {
		d.Messages = []chat.MessageID{cmp.Or(chat.MessageID(m.field("files.0.id")), m.id())}
	} else if _, recent := d.sharing.Get(cardAddress{d.Thread, d.Card}); recent && err == nil {
		return errNotShownYet
	}
	return err
}
