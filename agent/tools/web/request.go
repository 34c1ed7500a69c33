package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
)

// Limits on a request, in bytes.
const (
	maxHeaders = 64 << 10
	maxSent    = 4 << 20
)

// request is one hop. Its headers and body may hold secrets, so no error quotes them.
type request struct {
	method string
	url    *url.URL
	to     confine.Endpoint
	header http.Header
	body   string
	// changes is set unless the request is a read, which may be sent twice.
	changes bool
}

func parseRequest(args tool.Args) (r request, err error) {
	given := gjson.ParseBytes(args)
	if r.url, r.to, err = ParseURL(given.Get("url").Str); err != nil {
		return r, err
	}
	if r.header, err = parseHeaders(given.Get("headers")); err != nil {
		return r, err
	}
	r.method = cmp.Or(given.Get("method").Str, http.MethodGet)
	r.changes = !isRead(r.method)
	for name := range r.header {
		r.changes = r.changes || overridesMethod(name)
	}

	body, contentType := given.Get("body"), "application/json"
	switch body.Type {
	case gjson.Null:
	case gjson.String:
		// Models often write JSON as text.
		if r.body = body.Str; !gjson.Valid(r.body) || gjson.Parse(r.body).Type != gjson.JSON {
			contentType = "text/plain; charset=utf-8"
		}
	default:
		r.body = body.Raw
	}
	if len(r.body) > maxSent {
		return r, fmt.Errorf("the body is larger than %d MiB; send it in parts", maxSent>>20)
	}
	if r.body != "" && r.header.Get("Content-Type") == "" {
		r.header.Set("Content-Type", contentType)
	}
	return r, nil
}

// ParseURL reads the url argument of a tool.
func ParseURL(address string) (*url.URL, confine.Endpoint, error) {
	if tool.Placeholder.MatchString(address) {
		return nil, confine.Endpoint{}, errors.New("a secret is never filled into a url, where logs would keep it; send it in a header, the body or a form")
	}
	u, to, err := confine.ParseURL(address)
	if err != nil {
		err = fmt.Errorf("the url cannot be used: %w", err)
	}
	return u, to, err
}

func parseHeaders(given gjson.Result) (http.Header, error) {
	if len(given.Raw) > maxHeaders {
		return nil, fmt.Errorf("the headers are larger than %d KiB; send the data in the body", maxHeaders>>10)
	}
	header := http.Header{}
	for key, value := range given.ForEach {
		name, text := http.CanonicalHeaderKey(key.Str), value.Raw
		if value.Type == gjson.String {
			text = value.Str
		}
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, errors.New("a header's name is not valid; use letters, digits and -")
		case value.Type == gjson.JSON || value.Type == gjson.Null:
			return nil, fmt.Errorf("the header %.60s must be text", name)
		case !httpguts.ValidHeaderFieldValue(text):
			return nil, fmt.Errorf("the header %.60s holds a line break or control character; remove it", name)
		case slices.Contains([]string{"Host", "Upgrade", "Transfer-Encoding"}, name):
			return nil, fmt.Errorf("the header %s cannot be set; leave it out", name)
		case name != "Accept-Encoding": // the transport unpacks only what it asked for itself
			header.Add(name, text)
		}
	}
	return header, nil
}
