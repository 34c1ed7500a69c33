package slack

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
)

const (
	pageLimit    = 200      // items asked for in one call, as Slack advises
	maxPages     = 50       // of one listing
	maxPageBytes = 32 << 20 // of one reply
)

// listing asks for the top level of a channel, newest first, or for a thread, oldest first.
type listing struct {
	chat.Thread
	after  timestamp
	before chat.MessageID
}

// fetcher gets one page of a listing.
type fetcher func(ctx context.Context, l listing, cursor string) (gjson.Result, error)

// History implements [chat.Platform].
func (a *Adapter) History(ctx context.Context, channel chat.ChannelID, thread, before chat.MessageID) ([]chat.Event, error) {
	if thread == "" {
		return nil, nil
	}
	self, err := a.identify(ctx)
	if err != nil {
		return nil, err
	}
	var events []chat.Event
	for m, err := range a.list(ctx, listing{Thread: chat.Thread{Channel: channel, Root: thread}, before: before}, a.fetch) {
		if errorCode(err) == "thread_not_found" {
			break
		}
		if err != nil {
			return nil, a.explain("read the thread", err)
		}
		// Slack adds the root to every page, whatever the range.
		repeated := len(events) > 0 && m.id() == thread
		if event, ok := m.event(self, channel); ok && !repeated && m.id() != before {
			events = append(events, event)
		}
	}
	return events, nil
}

// list yields the messages of a listing. It ends after an error.
func (a *Adapter) list(ctx context.Context, l listing, fetch fetcher) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		var cursor string
		for range maxPages {
			page, err := fetch(ctx, l, cursor)
			if err != nil {
				yield(message{}, err)
				return
			}
			for _, m := range page.Get("messages").Array() {
				if !yield(message{m}, nil) {
					return
				}
			}
			if cursor = page.Get("response_metadata.next_cursor").Str; cursor == "" {
				return
			}
		}
		a.log.Warn("A Slack channel or thread is too long to read in full", "channel", l.Channel, "thread", l.Root, "read", maxPages*pageLimit)
	}
}

// fetch makes the call itself, to keep each [message] as JSON. It fails as slack-go's calls do.
func (a *Adapter) fetch(ctx context.Context, l listing, cursor string) (page gjson.Result, err error) {
	method := "conversations.history"
	form := url.Values{
		"token": {a.config.BotToken}, "channel": {l.Channel.Local()},
		"limit": {strconv.Itoa(pageLimit)}, "include_all_metadata": {"1"},
	}
	if l.Root != "" {
		method = "conversations.replies"
		form.Set("ts", string(l.Root))
	}
	if l.after != 0 {
		form.Set("oldest", l.after.String())
	}
	if l.before != "" {
		form.Set("latest", string(l.before))
	}
	if cursor != "" {
		form.Set("cursor", cursor)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.config.APIURL+method, strings.NewReader(form.Encode()))
	if err != nil {
		return page, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := a.http.Do(request)
	if err != nil {
		return page, err
	}
	defer response.Body.Close()
	return readPage(response)
}

func readPage(response *http.Response) (page gjson.Result, err error) {
	seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
	if err == nil && response.StatusCode == http.StatusTooManyRequests {
		return page, &slack.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	}
	if response.StatusCode != http.StatusOK {
		return page, slack.StatusCodeError{Code: response.StatusCode, Status: response.Status}
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxPageBytes))
	if err != nil {
		return page, err
	}
	if !gjson.ValidBytes(body) {
		return page, errors.New("the reply is not JSON")
	}
	if page = gjson.ParseBytes(body); !page.Get("ok").Bool() {
		return page, slack.SlackErrorResponse{Err: page.Get("error").Str, Needed: page.Get("needed").Str}
	}
	return page, nil
}
