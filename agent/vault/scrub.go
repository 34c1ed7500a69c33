// Package vault keeps secrets out of everything that is stored or shown.
package vault

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[secret hidden by Reprise]"

// shortest is the length below which masking a value would garble unrelated text.
const shortest = 8

// Scrubber masks known secrets, in their common encodings. It is a backstop:
// a program that holds a secret can always disguise it.
type Scrubber struct{ replacer *strings.Replacer }

// NewScrubber returns a scrubber of the given values.
func NewScrubber(secrets ...string) Scrubber {
	var forms []string
	for _, secret := range secrets {
		if len(secret) >= shortest {
			forms = append(forms, encodings(secret)...)
		}
	}
	// Longest first, so that a secret which begins with another is masked whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, Mask)
	}
	return Scrubber{strings.NewReplacer(pairs...)}
}

func encodings(secret string) []string {
	quoted, _ := json.Marshal(secret) // a string always encodes
	inHex := hex.EncodeToString([]byte(secret))
	forms := []string{
		secret, string(quoted[1 : len(quoted)-1]), url.QueryEscape(secret), url.PathEscape(secret), inHex, strings.ToUpper(inHex),
	}
	// Within longer base64, a secret reads differently at each of three offsets.
	for offset := range 3 {
		whole := []byte(secret[offset:])
		whole = whole[:len(whole)/3*3]
		forms = append(forms, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
	}
	return forms
}

// Text masks the secrets in s.
func (s Scrubber) Text(text string) string { return s.replacer.Replace(text) }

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
