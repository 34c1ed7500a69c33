// Package vault keeps secrets out of everything that is stored or shown.
package vault

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/reprise/reprise/internal/document"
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

var plainWord = regexp.MustCompile(`^[A-Za-z][a-z]{0,11}$`)

// distinctive reports whether a value can be masked everywhere without garbling unrelated text.
func distinctive(secret string) bool { return len(secret) >= 8 && !plainWord.MatchString(secret) }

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
	quoted, _ := json.Marshal(secret) // a string always encodes
	plain := document.Text(secret).JSON()
	inHex := hex.EncodeToString([]byte(secret))
	forms := []string{
		secret, string(quoted[1 : len(quoted)-1]), string(plain[1 : len(plain)-1]), url.QueryEscape(secret), url.PathEscape(secret), inHex, strings.ToUpper(inHex),
	}
	// Within longer base64, a secret reads differently at each of three offsets.
	for offset := range 3 {
		whole := []byte(secret[offset:])
		whole = whole[:len(whole)/3*3]
		forms = append(forms, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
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

// Text masks the secrets in s.
func (s Scrubber) Text(text string) string { return s.replacer.Load().Replace(text) }

// JSON masks the secrets in a JSON object.
func (s Scrubber) JSON(object json.RawMessage) json.RawMessage {
	scrubbed := s.Text(string(object))
	if scrubbed == string(object) || json.Valid([]byte(scrubbed)) {
		return json.RawMessage(scrubbed)
	}
	// The secret was not inside a string. Keep the rest, as text.
	wrapped, _ := json.Marshal(map[string]string{"text": scrubbed})
	return wrapped
}
