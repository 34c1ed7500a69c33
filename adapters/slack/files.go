package slack

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

const (
	readScope  = "files:read"
	writeScope = "files:write"

	maxFileName = 255 // bytes
)

// fileHosts are where Slack keeps files.
var fileHosts = []string{"files.slack.com", "files.slack-gov.com"}

var errTooLarge = &chat.RefusedError{Reason: fmt.Sprintf("The file is over %d MiB. Compress it, or share a part of it.", chat.MaxFile>>20)}

// filesOf lists the files of a message or attachment. The id is all that a Slack Connect stub holds.
func filesOf(node gjson.Result) (files []chat.Attachment) {
	for _, file := range node.Get("files").Array() {
		if id := file.Get("id").Str; id != "" {
			name := cmp.Or(file.Get("name").Str, file.Get("title").Str, id)
			files = append(files, chat.Attachment{Name: layout.Clip(name, maxFileName), Ref: id})
		}
	}
	return files
}

// Download implements [chat.Platform]. It asks Slack where the file is, and trusts no address in a message.
func (a *Adapter) Download(ctx context.Context, file chat.Attachment) ([]byte, error) {
	reply, err := a.call(ctx, "files.info", url.Values{"file": {file.Ref}})
	if err != nil {
		return nil, a.explainOptional("hand over the file", readScope, err)
	}
	info := reply.Get("file")
	address := cmp.Or(info.Get("url_private_download").Str, info.Get("url_private").Str)
	switch {
	case info.Get("size").Int() > chat.MaxFile:
		return nil, errTooLarge
	case info.Get("is_external").Bool() || !a.config.isFileHost(address):
		return nil, &chat.RefusedError{Reason: "Slack does not hold the file's content. Upload a copy of it."}
	}

	data, err := a.get(ctx, address)
	switch status := httpStatus(err); {
	case status/100 == 3, status == http.StatusUnauthorized, status == http.StatusForbidden:
		// Slack answers a token that may not read the file with a redirect to its sign-in page.
		return nil, &chat.RefusedError{Reason: "Slack does not let the bot read the file. Share it again, in a channel that the bot is in."}
	case status == http.StatusNotFound, status == http.StatusGone:
		return nil, &chat.RefusedError{Reason: "The file is gone from Slack. Share it again."}
	case err != nil:
		return nil, a.explain("download a file", err)
	case len(data) > chat.MaxFile:
		return nil, errTooLarge
	}
	return data, nil
}

// get reads up to one byte more than a file may have.
func (a *Adapter) get(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+a.config.BotToken)
	response, err := a.fileHTTP.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if err := statusError(response); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(response.Body, chat.MaxFile+1))
}

// isFileHost reports whether the token may be sent to an address.
func (c Config) isFileHost(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	api, _ := url.Parse(c.APIURL) // normal has checked it
	return u.Scheme == "https" && slices.Contains(fileHosts, u.Host) ||
		u.Scheme == api.Scheme && strings.EqualFold(u.Host, api.Host)
}
