// Package slack connects the bot to a Slack workspace over Socket Mode.
//
// On the way in, an envelope becomes a [chat.Event] and is acknowledged once the
// inbox has stored it; what was said while no socket was open is read back from
// history. On the way out, a [chat.Card] is split into pages that each fit one
// message, and drawn with blocks whose text Slack does not interpret.
package slack

import (
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/sync/singleflight"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/ttl"
)

const (
	requestTimeout = 30 * time.Second
	fileTimeout    = 5 * time.Minute  // for the bytes of one file, either way
	maxIdleConns   = 512              // a burst of answers should not dial twice
	pingTimeout    = 30 * time.Second // a socket that Slack has not pinged for this long is dead
	recall         = 10 * time.Minute // how long what was learnt of a message or thread is kept
)

// Adapter is the [chat.Platform] for one Slack workspace.
type Adapter struct {
	config      Config
	log         *slog.Logger
	http        *http.Client
	api         *slack.Client
	fileHTTP    *http.Client
	fileAPI     *slack.Client
	pingTimeout time.Duration

	// rejected carries a fault in the app's setup, whichever call met it, to Listen.
	rejected chan *setupError

	self      atomic.Pointer[identity]
	connected atomic.Bool
	lookups   singleflight.Group

	people   *ttl.Cache[chat.UserID, chat.Person]
	groups   *ttl.Cache[chat.UserID, []string] // the local ids of each user group's members
	shown    *ttl.Cache[address, showing]
	refused  *ttl.Cache[fingerprint, struct{}] // pages whose rich form Slack would not take
	threaded *ttl.Cache[chat.Thread, struct{}] // threads known to have replies
	sharing  *ttl.Cache[cardAddress, struct{}] // files that Slack may be about to show
}

var _ chat.Platform = (*Adapter)(nil)

// New checks the configuration. It does not use the network.
func New(config Config, log *slog.Logger) (*Adapter, error) {
	config, err := config.normal()
	if err != nil {
		return nil, err
	}
	client := &http.Client{
		Timeout: requestTimeout,
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			MaxIdleConnsPerHost: maxIdleConns,
			IdleConnTimeout:     90 * time.Second,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: pingTimeout},
		},
		// The token travels in the body, which a redirect would hand to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	patient := *client
	patient.Timeout = fileTimeout
	return &Adapter{
		config: config,
		log:    log,
		http:   client,
		api: slack.New(config.BotToken, slack.OptionAppLevelToken(config.AppToken),
			slack.OptionAPIURL(config.APIURL), slack.OptionHTTPClient(client)),
		fileHTTP:    &patient,
		fileAPI:     slack.New(config.BotToken, slack.OptionAPIURL(config.APIURL), slack.OptionHTTPClient(&patient)),
		pingTimeout: pingTimeout,
		rejected:    make(chan *setupError, 1),
		people:      ttl.New[chat.UserID, chat.Person](personTTL),
		groups:      ttl.New[chat.UserID, []string](groupTTL),
		shown:       ttl.New[address, showing](recall),
		refused:     ttl.New[fingerprint, struct{}](recall),
		threaded:    ttl.New[chat.Thread, struct{}](recall),
		sharing:     ttl.New[cardAddress, struct{}](shareDelay),
	}, nil
}

// Name returns [chat.Slack].
func (*Adapter) Name() chat.Name { return chat.Slack }

// Limits returns Slack's rates: a post a second in each channel, and 50 edits a minute in all.
func (*Adapter) Limits() chat.Limits {
	return chat.Limits{
		Post:  chat.Rate{Every: time.Second, Burst: 3},
		Edit:  chat.Rate{Every: time.Minute / 50, Burst: 5},
		Quiet: time.Second,
	}
}

// isDirect goes by the id, because mentions, presses and history carry no channel type.
// Group DMs have ids like channels'.
func isDirect(channel chat.ChannelID) bool { return strings.HasPrefix(channel.Local(), "D") }
