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

// fetch is the plain [fetcher].
func (a *Adapter) fetch(ctx context.Context, l listing, cursor string) (gjson.Result, error) {
	method := "conversations.history"
	form := url.Values{"channel": {l.Channel.Local()}, "limit": {strconv.Itoa(pageLimit)}, "include_all_metadata": {"1"}}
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
	return a.call(ctx, method, form)
}

// call makes a request itself, to keep the reply as JSON: see [message]. It fails as slack-go's calls do.
func (a *Adapter) call(ctx context.Context, method string, form url.Values) (page gjson.Result, err error) {
	form.Set("token", a.config.BotToken)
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

func statusError(response *http.Response) error {
	seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
	if err == nil && response.StatusCode == http.StatusTooManyRequests {
		return &slack.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	}
	if response.StatusCode != http.StatusOK {
		return slack.StatusCodeError{Code: response.StatusCode, Status: response.Status}
	}
	return nil
}

func readPage(response *http.Response) (page gjson.Result, err error) {
	if err := statusError(response); err != nil {
		return page, err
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
