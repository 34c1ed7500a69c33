package command

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// loginTimeout bounds the calls to a server's OAuth endpoints, for which the thread waits.
const loginTimeout = 30 * time.Second

// Logins authorises MCP servers by OAuth.
type Logins interface {
	Login(ctx context.Context, server string) (link string, err error)
	Finish(ctx context.Context, server, callbackURL string) error
}

// login takes an admin, since the server then acts for everyone with that person's account.
func (r *Request) login(ctx context.Context, text string) (Effect, error) {
	word, rest := cutWord(text)
	servers := slices.Sorted(maps.Keys(r.Roles.Config.MCP))
	server, address := spelt(word, servers), bare(rest)
	switch {
	case r.Standing.Role < record.Admin:
		return r.refuse("", r.needs(record.Admin, "authorise a server")), nil
	case !slices.Contains(servers, server) || r.Logins == nil:
		return nil, mistake("Name a server under `mcp` in the config: `!login SERVER`."+didYouMean(server, servers...), nil)
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	if address != "" {
		if err := r.Logins.Finish(ctx, server, address); err != nil {
			return nil, mistake("The server is not authorised:", err)
		}
		return Then(r.reply(view.Span(server)+" is authorised.", ""), func(tx *storage.Tx) error {
			return tx.Audit(record.Entry{Kind: record.EntrySecret, By: r.Event.Author, Reason: "Authorised the MCP server " + server + "."})
		}), nil
	}
	link, err := r.Logins.Login(ctx, server)
	if err != nil {
		return nil, mistake("There is no link to authorise it:", err)
	}
	return func(tx *storage.Tx) error {
		tx.Show(record.Card{ID: record.NewID[record.CardID](), Kind: record.CardNotice, Urgent: true, Away: record.Away{Person: r.Event.Author}, Notice: record.Notice{
			Markdown: "Open this link. If your browser then goes to an address that does not load, send that here, after " + view.Span("!login "+server) + ".", Detail: link,
		}})
		r.tell(tx, "I have sent you the link privately.", "")
		return tx.Audit(record.Entry{Kind: record.EntrySecret, By: r.Event.Author, Reason: "Began a login to the MCP server " + server + "."})
	}, nil
}
