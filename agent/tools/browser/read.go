package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/confine"
)

// maxText is the most of a page that one call returns, in bytes.
const maxText = 1 << 20

// page is the output of every tool but the screenshot.
type page struct {
	URL    string `json:"url"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Text   string `json:"text"`

	failure string
}

func (b *browser) open(ctx context.Context, address *url.URL, to confine.Endpoint) (page, error) {
	b.proxy.permit(to)
	b.shown.Store(nil)
	t, err := b.firstTab(ctx)
	if err != nil {
		return page{}, err
	}
	b.takeNotes() // they are about the page before
	var reply struct{ ErrorText string }
	if err := t.call(ctx, "Page.navigate", params{"url": address.String()}, &reply); err != nil {
		return page{}, err
	}
	p, err := b.settled(ctx)
	switch {
	case err != nil || p.failure != "":
	case reply.ErrorText != "" && p.Status < http.StatusBadRequest: // the page before is still there
		err = errors.New("the address gave no page to show (" + reply.ErrorText + "); if it is a file, read it with http_request")
	case p.Status >= http.StatusBadRequest:
		p.failure = fmt.Sprintf("The server answered %d.", p.Status)
	}
	return p, err
}

// settled reads the page once it has settled.
func (b *browser) settled(ctx context.Context) (page, error) {
	if err := b.settle(ctx); err != nil {
		return page{}, err
	}
	return b.read(ctx, 0)
}

func (b *browser) read(ctx context.Context, offset int) (page, error) {
	v, err := b.look(ctx)
	if err != nil {
		return page{}, err
	}
	b.shown.Store(v)
	if offset < 0 || offset > len(v.text) {
		return page{}, fmt.Errorf("the page has %d bytes of text; give an offset within them", len(v.text))
	}
	p := page{URL: v.url, Title: v.title, Text: v.text[offset:]}
	if len(p.Text) > maxText {
		p.Text = fmt.Sprintf("%s\n[The page goes on; read it from offset %d.]", p.Text[:maxText], offset+maxText)
	}
	notes := b.takeNotes()
	p.Text = strings.TrimSpace(strings.ToValidUTF8(p.Text, "") + notes)

	b.mu.Lock()
	defer b.mu.Unlock()
	if p.Status = v.tab.status; v.main.UnreachableURL != "" && v.tab.fault != "net::ERR_HTTP_RESPONSE_CODE_FAILURE" {
		p.Status, p.failure = 0, fmt.Sprintf("The page did not load (%s).%s", v.tab.fault, notes)
		if slices.Contains(proxyFaults, v.tab.fault) { // the notes hold the real cause
			p.failure = "The page did not load." + notes
		}
	}
	return p, nil
}
