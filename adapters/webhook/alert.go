package webhook

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
)

// parse reads any JSON. Keys and groups are digests that include the hook's
// name, so they are short, and one hook's never match another's.
func parse(hook string, header http.Header, body []byte, now time.Time) (Alert, bool) {
	body, ok := asJSON(body)
	if !ok {
		return Alert{}, false
	}
	var a Alert
	if root := gjson.ParseBytes(body); isAlertGroup(root) {
		a = fromAlertGroup(root)
	} else {
		a = fromOther(root)
	}
	if id := firstHeader(header, "Idempotency-Key", "X-GitHub-Delivery"); id != "" {
		a.Key = digest("header", id)
	} else if a.Key == "" {
		a.Key = digest("body", string(body), now.UTC().Truncate(time.Minute).String())
	}
	a.Key, a.Group = digest(hook, a.Key), digest(hook, cmp.Or(a.Group, a.Key))
	a.Title, a.Body = cmp.Or(oneLine(a.Title, chat.MaxAlertTitle), oneLine("Webhook "+hook, chat.MaxAlertTitle)), body
	return a, true
}

// asJSON goes by the body and not by its stated type, which curl gets wrong by default.
func asJSON(body []byte) ([]byte, bool) {
	if bytes.HasPrefix(body, []byte("payload=")) { // GitHub's default is a form
		form, _ := url.ParseQuery(string(body)) // a broken payload is left out, and so is no JSON
		body = []byte(form.Get("payload"))
	}
	body = bytes.ToValidUTF8(bytes.TrimPrefix(body, []byte("\uFEFF")), []byte("\uFFFD"))
	return body, json.Valid(body)
}

func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
