// Package vault keeps secrets out of everything that is stored or shown.
package vault

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
)

// Mask stands where a secret was.
const Mask = "[secret hidden by Reprise]"

// Scrubber masks known secrets, in their common encodings. It is a backstop:
// a program that holds a secret can always disguise it. Its copies share what they learn.
type Scrubber struct{ *known }

type known struct {
	mu       sync.Mutex
	forms    map[string]bool
	replacer atomic.Pointer[strings.Replacer]
}

// NewScrubber returns a scrubber of the given values.
func NewScrubber(secrets ...string) Scrubber {
	s := Scrubber{&known{forms: map[string]bool{}}}
	s.replacer.Store(strings.NewReplacer())
	s.Learn(secrets...)
	return s
}

var plainWord = lazy.Regexp(`^[A-Za-z][a-z]{0,11}$`)

// distinctive reports whether a value can be masked everywhere without garbling unrelated text.
func distinctive(secret string) bool { return len(secret) >= 8 && !plainWord().MatchString(secret) }

// Learn has the given values masked from now on, if they are distinctive.
func (s Scrubber) Learn(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.forms)
	for _, secret := range secrets {
		if distinctive(secret) {
			for _, form := range encodings(secret) {
				s.forms[form] = true
			}
		}
	}
	if len(s.forms) == before {
		return
	}
	// Longest first, so that a secret which begins with another is masked whole.
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(s.forms), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, form, Mask)
	}
	s.replacer.Store(strings.NewReplacer(pairs...))
}

// MaskShort masks in text those of a call's own secrets that a [Scrubber] leaves alone.
func MaskShort(text string, secrets []string) string {
	for _, secret := range secrets {
		if !distinctive(secret) && secret != "" {
			parts := strings.Split(text, Mask)
			for i, part := range parts {
				parts[i] = strings.NewReplacer(base64.StdEncoding.EncodeToString([]byte(secret)), Mask, secret, Mask).Replace(part)
			}
			text = strings.Join(parts, Mask)
		}
	}
	return text
}

func encodings(secret string) []string {
	inHex := hex.EncodeToString([]byte(secret))
	forms := slices.Concat([]string{secret, inHex, strings.ToUpper(inHex)}, inJSON(secret), inURL(secret), inHTML(secret))
	// Within longer base64, a secret reads differently at each of three offsets.
	for offset := range 3 {
		whole := []byte(secret[offset:])
		for _, part := range [][]byte{whole, whole[:len(whole)/3*3]} { // at the end, and before more
			forms = append(forms, base64.RawStdEncoding.EncodeToString(part), base64.RawURLEncoding.EncodeToString(part))
		}
	}
	// Tools wrap base64 at 76 characters, and print a key line by line.
	for chunk := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(secret))), 76) {
		if len(chunk) >= 16 {
			forms = append(forms, string(chunk))
		}
	}
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= 40 && !strings.Contains(line, " ") {
			forms = append(forms, line)
		}
	}
	return forms
}

// inJSON is how encoders write a string: Go's, JavaScript's, Python's and PHP's.
func inJSON(secret string) []string {
	quoted, _ := json.Marshal(secret) // a string always encodes
	plain := document.Text(secret).JSON()
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(string(plain[1 : len(plain)-1]))) {
		if unit < utf8.RuneSelf {
			ascii.WriteRune(rune(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return []string{string(quoted[1 : len(quoted)-1]), string(plain[1 : len(plain)-1]), ascii.String(), strings.ReplaceAll(ascii.String(), "/", `\/`)}
}

// inURL is how encoders escape a value: Go's, RFC 3986, Python's and JavaScript's.
func inURL(secret string) []string {
	strict := strings.ReplaceAll(url.QueryEscape(secret), "+", "%20")
	return []string{
		url.QueryEscape(secret), url.PathEscape(secret), strict, strings.ReplaceAll(strict, "%2F", "/"),
		strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(strict),
	}
}

func inHTML(secret string) []string {
	escaped := html.EscapeString(secret)
	return []string{escaped, strings.ReplaceAll(escaped, "&#34;", "&quot;")}
}

// Text masks the secrets in s.
func (s Scrubber) Text(text string) string { return s.replacer.Load().Replace(text) }

// JSON masks the secrets in a JSON object.
func (s Scrubber) JSON(object json.RawMessage) json.RawMessage {
	// A string is looked at decoded too: it may hold JSON, whose escapes are then escaped again.
	object = MaskJSON(object, s.Text, nil)
	scrubbed := s.Text(string(object))
	if scrubbed == string(object) || json.Valid([]byte(scrubbed)) {
		return json.RawMessage(scrubbed)
	}
	// The secret was not inside a string. Keep the rest, as text.
	wrapped, _ := json.Marshal(map[string]string{"text": scrubbed})
	return wrapped
}

// MaskJSON puts each string value in an object through mask. Below the object's own
// fields, it also masks a number that is one of the given secrets. The rest stays byte for byte.
func MaskJSON(object json.RawMessage, mask func(string) string, secrets []string) json.RawMessage {
	var out []byte
	depth, copied := 0, 0
	for i := 0; i < len(object); i++ {
		start, masked := i, ""
		switch c := object[i]; {
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case c == '"':
			i = closingQuote(object, i)
			if !bytes.HasPrefix(bytes.TrimLeft(object[i+1:], " \t\r\n"), []byte(":")) {
				text := gjson.ParseBytes(object[start : i+1]).Str
				if masked = mask(text); masked == text {
					masked = ""
				}
			}
		case c == '-' || '0' <= c && c <= '9':
			for i+1 < len(object) && strings.IndexByte("0123456789+-.eE", object[i+1]) >= 0 {
				i++
			}
			if depth > 1 && slices.Contains(secrets, string(object[start:i+1])) {
				masked = Mask
			}
		}
		if masked != "" {
			out, copied = append(append(out, object[copied:start]...), document.Text(masked).JSON()...), i+1
		}
	}
	if out == nil {
		return object
	}
	return append(out, object[copied:]...)
}

func closingQuote(data []byte, i int) int {
	for i++; i < len(data) && data[i] != '"'; i++ {
		if data[i] == '\\' {
			i++
		}
	}
	return min(i, len(data)-1)
}
