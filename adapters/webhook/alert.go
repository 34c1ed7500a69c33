package webhook

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
)

// request is an authenticated request.
type request struct {
	hook string
	body []byte
	id   string // what its sender calls this delivery, if anything
	seal string // see [Hook.admits]
	at   time.Time
}

// delivery tells the request from others by what no signature covers.
func (r request) delivery() string {
	if r.id != "" {
		return digest("header", r.id)
	}
	return digest("body", string(r.body), r.at.UTC().Truncate(time.Minute).String())
}

// parse reads any JSON. Keys and groups are digests that include the hook's
// name, so they are short, and one hook's never match another's.
func parse(r request) (Alert, bool) {
	body, ok := asJSON(r.body)
	if !ok {
		return Alert{}, false
	}
	var a Alert
	if root := gjson.ParseBytes(body); isAlertGroup(root) {
		a = fromAlertGroup(root)
	} else {
		a = fromOther(root)
	}
	switch {
	case r.seal != "" && a.Key == "": // whoever has seen the request could send it again, later and under another id
		a.Key, a.Delivery = r.seal, r.delivery()
	case r.seal == "" && (r.id != "" || a.Key == ""):
		a.Key = r.delivery()
	}
	a.Key, a.Group = digest(r.hook, a.Key), digest(r.hook, cmp.Or(a.Group, a.Key))
	a.Title, a.Body = cmp.Or(oneLine(a.Title, chat.MaxAlertTitle), oneLine("Webhook "+r.hook, chat.MaxAlertTitle)), body
	return a, true
}

// isPing recognises what GitHub sends when a hook is set up. It goes by the body, since the header is not signed.
func isPing(a Alert) bool {
	return gjson.GetBytes(a.Body, "zen").Exists() && gjson.GetBytes(a.Body, "hook_id").Exists()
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
