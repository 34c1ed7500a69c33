package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// shownHeaders leaves out cookies and whatever else may be a credential.
var shownHeaders = []string{"content-type", "content-length", "etag", "last-modified", "link", "location", "retry-after"}

type output struct {
	Status    int               `json:"status"`
	URL       string            `json:"url"`
	Headers   map[string]string `json:"headers"`
	Text      string            `json:"text"`
	JSON      json.RawMessage   `json:"json,omitempty"`
	Truncated bool              `json:"truncated"`

	failure string
}

// note adds the tool's own words after the body.
func (o *output) note(format string, args ...any) {
	if o.Text != "" {
		o.Text += "\n"
	}
	o.Text += "[" + fmt.Sprintf(format, args...) + "]"
}

// response is an answer with its body, of which there is one byte more than maxBody if it was cut.
type response struct {
	*http.Response
	body []byte
}

// location is the address that a redirect points to, and empty for any other answer.
func (r response) location() string {
	if !slices.Contains([]int{301, 302, 303, 307, 308}, r.StatusCode) {
		return ""
	}
	if target, err := r.Location(); err == nil {
		return target.String()
	}
	return r.Header.Get("Location")
}

// seeOther reports whether a redirect points to the request's result, and not to where it should have gone.
func (r response) seeOther() bool {
	return r.StatusCode == http.StatusSeeOther || r.StatusCode == http.StatusFound && r.Request.Method == http.MethodPost
}

func (r response) output(changed bool) output {
	out := output{Status: r.StatusCode, URL: r.Request.URL.String(), Headers: map[string]string{}, Truncated: len(r.body) > maxBody}
	for _, name := range shownHeaders {
		if values := r.Header.Values(name); values != nil {
			out.Headers[name] = strings.Join(values, ", ")
		}
	}
	contentType := r.Header.Get("Content-Type")
	if contentType == "" {
		contentType, _, _ = strings.Cut(http.DetectContentType(r.body), ";")
	}
	mediaType, _, _ := mime.ParseMediaType(contentType)
	text, isText := decode(r.body[:min(len(r.body), maxBody)], contentType)
	switch {
	case !isText:
		out.note("The body is not text (%.100s), and is left out.", contentType)
	case !out.Truncated && json.Valid([]byte(text)):
		out.Text, out.JSON = text, json.RawMessage(text)
	case mediaType == "text/html" || mediaType == "application/xhtml+xml":
		out.Text = readable(text, r.Request.URL)
	default:
		out.Text = text
	}
	if out.Truncated {
		out.note("The body is cut here, at the limit of %d MiB.", maxBody>>20)
		if !changed { // a change has happened all the same
			out.failure = fmt.Sprintf("The body is larger than %d MiB, so only its start was read. Ask for less, or for a Range.", maxBody>>20)
		}
	}
	if r.StatusCode >= http.StatusBadRequest {
		out.failure = strings.TrimSpace(fmt.Sprintf("The server answered %d %s", r.StatusCode, http.StatusText(r.StatusCode))) + "."
	}
	return out
}

// decode turns a body into UTF-8, unless it is not text.
func decode(body []byte, contentType string) (text string, ok bool) {
	// The guess looks only at the start, and takes plain ASCII there for Windows-1252.
	if encoding, name, certain := charset.DetermineEncoding(body, contentType); name != "utf-8" && (certain || !mostlyUTF8(body)) {
		if decoded, err := encoding.NewDecoder().Bytes(body); err == nil {
			body = decoded
		}
	}
	if bytes.IndexByte(body, 0) >= 0 || bytes.HasPrefix(body, []byte("%PDF-")) {
		return "", false
	}
	return strings.ToValidUTF8(strings.TrimPrefix(string(body), "\uFEFF"), "\uFFFD"), true
}

// mostlyUTF8 forgives a body that was cut inside its last character.
func mostlyUTF8(body []byte) bool {
	for cut := 0; len(body) == maxBody && cut < utf8.UTFMax; cut++ {
		if utf8.Valid(body[:len(body)-cut]) {
			return true
		}
	}
	return utf8.Valid(body)
}
