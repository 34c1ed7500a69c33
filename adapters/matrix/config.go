package matrix

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/url"
	"strings"

	"github.com/reprise/reprise/bot/chat"
)

// defaultRate is Synapse's: one event in five seconds.
const defaultRate = 0.2

// Config says which account to use, and where its keys are kept.
type Config struct {
	Homeserver  string // MATRIX_HOMESERVER; if empty, it is looked up from User
	User        string // MATRIX_USER
	Password    string // MATRIX_PASSWORD
	AccessToken string // MATRIX_ACCESS_TOKEN
	RecoveryKey string // MATRIX_RECOVERY_KEY, for an account whose cross-signing was set up elsewhere

	EventsPerSecond float64          // what the homeserver allows; zero for Synapse's default
	Named           []chat.ChannelID // rooms with settings of their own, which inherit none after an upgrade

	DB      *sql.DB // for the tables of mautrix
	Dialect string
	Safe    Safe
}

// Safe keeps small values, encrypted.
type Safe interface {
	// Get returns nil if there is no such value.
	Get(ctx context.Context, name string) ([]byte, error)
	Put(ctx context.Context, name string, value []byte) error
}

// normal fills in defaults, undoes what copying and pasting adds, and names what is still wrong.
func (c Config) normal() (Config, error) {
	const padding = " \t\r\n\"'"
	c.Homeserver, c.User, c.AccessToken = strings.Trim(c.Homeserver, padding), strings.Trim(c.User, padding), strings.Trim(c.AccessToken, padding)
	c.EventsPerSecond = cmp.Or(c.EventsPerSecond, defaultRate)
	if strings.Contains(c.User, ":") {
		c.User = "@" + strings.TrimPrefix(c.User, "@")
	} else {
		c.User = strings.TrimPrefix(c.User, "@")
	}
	if c.Homeserver != "" && !strings.Contains(c.Homeserver, "://") {
		c.Homeserver = "https://" + c.Homeserver
	}
	c.Homeserver, _, _ = strings.Cut(c.Homeserver, "/_matrix")

	switch u, err := url.Parse(c.Homeserver); {
	case c.Password == "" && c.AccessToken == "":
		return c, errors.New("Matrix needs MATRIX_PASSWORD or MATRIX_ACCESS_TOKEN: set one (see docs/matrix.md)")
	case c.User == "" && c.AccessToken == "":
		return c, errors.New("MATRIX_USER is not set: set it to the bot's account, such as @reprise:example.org")
	case c.Homeserver == "" && strings.HasPrefix(c.User, "@"):
	case err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http":
		return c, errors.New("MATRIX_HOMESERVER is not an http or https URL: set it to one such as https://matrix.example.org")
	}
	return c, nil
}
