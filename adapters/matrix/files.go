package matrix

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"maunium.net/go/mautrix/crypto/attachment"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
)

// source is what a [chat.Attachment] refers to.
type source struct {
	URL id.ContentURIString       `json:"url"`
	Key *attachment.EncryptedFile `json:"key,omitempty"`
}

func attachmentOf(content *event.MessageEventContent) chat.Attachment {
	from := source{URL: content.URL}
	if content.File != nil {
		from = source{content.File.URL, &content.File.EncryptedFile}
	}
	ref, _ := json.Marshal(from) // it came from JSON
	return chat.Attachment{Name: content.GetFileName(), Ref: string(ref)}
}

// Download implements [chat.Platform].
func (a *Adapter) Download(ctx context.Context, file chat.Attachment) ([]byte, error) {
	damaged := &chat.RefusedError{Reason: "The file is damaged. Send it again."}
	var from source
	if json.Unmarshal([]byte(file.Ref), &from) != nil || from.URL.ParseOrIgnore().IsEmpty() {
		return nil, damaged
	}
	c, err := a.connected(ctx)
	if err != nil {
		return nil, err
	}
	response, err := c.client.Download(ctx, from.URL.ParseOrIgnore())
	if err != nil {
		return nil, explain("download the file", err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, chat.MaxFile+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("download the file: %w", err)
	case len(data) > chat.MaxFile:
		return nil, &chat.RefusedError{Reason: fmt.Sprintf("The file is larger than %d MiB. Send a part of it.", chat.MaxFile>>20)}
	case from.Key != nil && from.Key.DecryptInPlace(data) != nil:
		return nil, damaged
	}
	return data, nil
}

// upload stores a file on the homeserver, and returns the message that shares it.
func (c *connection) upload(ctx context.Context, file *chat.File, encrypted bool) (event.MessageEventContent, error) {
	content := event.MessageEventContent{
		MsgType: event.MsgFile, Body: defuse(file.Name), FileName: defuse(file.Name), Mentions: &event.Mentions{},
		Info: &event.FileInfo{MimeType: file.Type, Size: len(file.Data)},
	}
	if strings.HasPrefix(file.Type, "image/") {
		content.MsgType = event.MsgImage
	}
	data, mediaType, name := file.Data, file.Type, file.Name
	var key *attachment.EncryptedFile
	if encrypted {
		key, data, mediaType, name = attachment.NewEncryptedFile(), slices.Clone(data), "application/octet-stream", ""
		key.EncryptInPlace(data)
	}
	stored, err := c.client.UploadBytesWithName(ctx, data, mediaType, name)
	switch {
	case err != nil:
		return content, explain("upload a file", err)
	case encrypted:
		content.File = &event.EncryptedFileInfo{EncryptedFile: *key, URL: stored.ContentURI.CUString()}
	default:
		content.URL = stored.ContentURI.CUString()
	}
	return content, nil
}
