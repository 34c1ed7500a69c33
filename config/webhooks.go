package config

import (
	"net"
	"regexp"
	"time"

	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/when"
	"github.com/reprise/reprise/storage/record"
)

// minCredential is the length of the shortest token or secret that a webhook may have.
const minCredential = 16

var webhookName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// Webhook is an address that alerts are sent to.
type Webhook struct {
	Token    string             // for a bearer token
	Secret   string             // for an HMAC of the body
	Channels []record.ChannelID // as for an [MCPServer]
}

func (r *reader) webhooks(section document.Cursor) map[string]Webhook {
	hooks := map[string]Webhook{}
	for name, c := range section.Fields {
		c.Object("token", "secret", "channels")
		hook := Webhook{Token: r.text(c.Key("token")), Secret: r.text(c.Key("secret")), Channels: channelID.list(c.Key("channels"))}
		short := func(s string) bool { return s != "" && len(s) < minCredential }
		switch {
		case !webhookName.MatchString(name) || name == "this":
			c.Fail("give the webhook a name such as prod-alerts: lower-case letters, digits, - and _")
		case hook.Token+hook.Secret == "" || short(hook.Token) || short(hook.Secret):
			c.Fail("needs a token or a secret of %d characters or more; `openssl rand -hex 24` makes one", minCredential)
		}
		hooks[name] = hook
	}
	return hooks
}

// listen reads an address. A bare port is on loopback.
func (r *reader) listen(variable string, c document.Cursor) string {
	address := r.setting(variable, c)
	if document.IsNumber(address) {
		address = net.JoinHostPort("127.0.0.1", address)
	}
	if _, _, err := net.SplitHostPort(address); address != "" && err != nil {
		c.Fail("must be a port such as 8080, or an address such as 0.0.0.0:8080")
	}
	return address
}

func (r *reader) zone(c document.Cursor) *time.Location {
	if !c.Given() {
		return nil
	}
	zone, err := when.LoadZone(r.text(c))
	if err != nil {
		c.Fail("%v", err)
	}
	return zone
}
