package config

import (
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/storage/record"
)

// minCredential is the length of the shortest token or secret that a webhook may have.
const minCredential = 16

var webhookName = lazy.Regexp(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// Webhook is an address that alerts are sent to.
type Webhook struct {
	Token    string             // for a bearer token
	Secret   string             // for an HMAC of the body
	Channels []record.ChannelID // as for an [MCPServer]
}

func (r *reader) webhooks(section document.Cursor) map[string]Webhook {
	hooks := map[string]Webhook{}
	for name, c := range section.Fields {
		object(c, "webhooks.NAME.")
		hook := Webhook{Token: r.text(c.Key("token")), Secret: r.text(c.Key("secret")), Channels: channelID.list(c.Key("channels"))}
		short := func(s string) bool { return s != "" && len(s) < minCredential }
		switch {
		case !webhookName().MatchString(name) || name == "this":
			c.Fail("give the webhook a name such as prod-alerts: lower-case letters, digits, - and _")
		case hook.Token+hook.Secret == "" || short(hook.Token) || short(hook.Secret):
			c.Fail("needs a token or a secret of %d characters or more; `openssl rand -hex 24` makes one", minCredential)
		}
		hooks[name] = hook
	}
	return hooks
}
