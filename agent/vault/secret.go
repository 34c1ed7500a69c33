package vault

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/storage/record"
)

// MaxValue is the size of the largest secret, in bytes.
const MaxValue = 64 << 10

// previous ends the label under which a replaced value is kept.
const previous = ".PREVIOUS"

// Value is a secret's value. It prints as a mask.
type Value string

// Format implements [fmt.Formatter].
func (Value) Format(f fmt.State, _ rune) { fmt.Fprint(f, Mask) }

// Holder says whose a secret is, and so who can use it.
type Holder string

// Operator holds the secrets of the config and of the command line.
const Operator Holder = "operator"

// OfUser holds one person's own.
func OfUser(user record.UserID) Holder { return Holder("user " + user) }

// OfChannel holds those that every member of a channel can use there.
func OfChannel(channel record.ChannelID) Holder { return Holder("channel " + channel) }

// OfConversation holds those that one person can use in one conversation.
func OfConversation(id record.ConversationID, user record.UserID) Holder {
	return Holder("conversation " + string(id) + " " + string(user))
}

// Kind is "operator", "user", "channel" or "conversation".
func (h Holder) Kind() string {
	kind, _, _ := strings.Cut(string(h), " ")
	return kind
}

// Secret is a value, with where it may go.
type Secret struct {
	Holder Holder        `json:"holder"`
	Label  string        `json:"label"`
	Value  Value         `json:"value"`
	For    []string      `json:"for"`             // hosts and tools
	Owner  record.UserID `json:"owner,omitempty"` // who gave it
	Made   time.Time     `json:"made"`
	Minted bool          `json:"minted,omitempty"` // by a call, so nobody has a copy and it must not lapse

	Channels []record.ChannelID `json:"channels,omitempty"` // of an operator's, as in the config
}

// Shared reports whether an admin can speak for its owner.
func (s Secret) Shared() bool { return s.Holder == Operator || s.Holder.Kind() == "channel" }

var (
	labelForm       = lazy.Regexp(`^[A-Z][A-Z0-9_-]{0,63}$`)
	destinationForm = lazy.Regexp(`^(https?://)?(\*\.)?[\w.:\[\]-]{1,200}$`)
)

// ParseLabel spells a label as it is stored.
func ParseLabel(text string) (string, error) {
	label := strings.ToUpper(strings.Join(strings.Fields(text), "_"))
	if !labelForm().MatchString(label) {
		return "", fmt.Errorf("%.80q is not a label; write one such as GRAFANA_TOKEN", text)
	}
	return label, nil
}

// ParseDestinations spells hosts and tools as they are stored. Of a URL it keeps the origin.
func ParseDestinations(given []string) (list []string, err error) {
	for _, text := range given {
		for _, entry := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }) {
			if u, err := url.Parse(entry); err == nil && u.Host != "" {
				entry = u.Scheme + "://" + u.Host
			}
			if !destinationForm().MatchString(entry) {
				return nil, fmt.Errorf("%.80q is neither a host nor a tool; write one such as api.example.org or shell", entry)
			}
			list = append(list, entry)
		}
	}
	if len(list) == 0 || len(list) > 20 {
		return nil, errors.New("name from 1 to 20 hosts or tools that the secret may reach, such as api.example.org or shell")
	}
	return list, nil
}

// Reaches reports whether the secret may go to the host of an address or, if there is none, to a tool.
func (s Secret) Reaches(tool record.ToolName, address string) bool {
	if address == "" {
		return slices.Contains(s.For, string(tool))
	}
	to, err := url.Parse(address)
	return err == nil && to.Hostname() != "" && slices.ContainsFunc(s.For, func(entry string) bool { return covers(entry, to) })
}

var insideName = lazy.Regexp(`(^[^.]+|\.(internal|local|localhost|svc))$`)

// covers lets a secret travel unencrypted only where the entry shows that to be meant:
// by its scheme or port, or by a name that is not on the internet.
func covers(entry string, to *url.URL) bool {
	scheme, authority, explicit := strings.Cut(entry, "://")
	if !explicit {
		authority = entry
	}
	want := url.URL{Host: strings.ToLower(authority)}
	host, port := strings.ToLower(to.Hostname()), cmp.Or(to.Port(), map[string]string{"http": "80", "https": "443"}[to.Scheme])
	suffix, wild := strings.CutPrefix(want.Hostname(), "*")
	switch {
	case host != want.Hostname() && (!wild || !strings.HasSuffix(host, suffix)), want.Port() != "" && want.Port() != port:
		return false
	case explicit:
		return to.Scheme == scheme && (want.Port() != "" || to.Port() == "")
	}
	return to.Scheme == "https" || to.Scheme == "http" && (want.Port() != "" && port != "443" || net.ParseIP(host) != nil || insideName().MatchString(host))
}
