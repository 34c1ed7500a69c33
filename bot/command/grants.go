package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func (r *Request) remember(c record.Checkpoint) Effect {
	if c.Grant == nil || r.Event.Author != c.Requester {
		return r.reply("Only an approver's own request can be remembered, where its card offers that. Nothing has changed: use Approve.", "")
	}
	return Then(r.settle(c, record.Done, "remembered"), func(tx *storage.Tx) error { return tx.Grant(*c.Grant) })
}

// grants acts on the author's own, or for an admin on everyone's.
func (r *Request) grants(ctx context.Context, text string) (Effect, error) {
	verb, rest := cutChoice(text)
	which := choice[string](rest)
	whose := r.Event.Author
	if r.Standing.Role == record.Admin && (verb != "revoke" || which != "all") {
		whose = ""
	}
	grants, err := r.Rows.Grants(ctx, whose, time.Now())
	switch {
	case err != nil:
		return nil, err
	case verb == "" || verb == "list":
		return r.listGrants(ctx, grants), nil
	case verb == "reset" && which != "" && which != "all": // or it would reset everyone's
		return nil, r.misused(rest)
	case verb == "reset" && r.Standing.Role < record.Admin:
		return r.refuse("", r.needs(record.Admin, "reset everyone's grants")), nil
	case verb == "revoke" && which != "all":
		if grants = slices.DeleteFunc(grants, func(g record.Grant) bool { return grantID(g) != which }); len(grants) == 0 {
			return nil, mistake("Give an id that `!grants` lists, or `all` for all your own.", nil)
		}
	case verb != "revoke" && verb != "reset":
		return nil, r.misused(verb, "list", "revoke", "reset")
	}
	return func(tx *storage.Tx) error {
		for _, g := range grants {
			err = cmp.Or(err, tx.Revoke(g, r.Event.Author))
		}
		r.tell(tx, fmt.Sprintf("Remembered approvals revoked: %d.", len(grants)), "")
		return err
	}, nil
}

func grantID(g record.Grant) string {
	return record.DigestOf([]byte(string(g.User) + string(g.Key))).Short()
}

func (r *Request) listGrants(ctx context.Context, grants []record.Grant) Effect {
	if len(grants) == 0 {
		return r.reply("No approval is remembered.", "")
	}
	rows := [][]string{{"Id", "Whose", "Covers", "Until"}}
	for _, g := range grants {
		if g.Channel != r.Event.Channel && !r.Event.Direct {
			g.Rule = "(from another channel; a DM shows it)"
		}
		rows = append(rows, []string{grantID(g), r.name(ctx, g.User), g.Rule, g.Expires.Format("2 Jan")})
	}
	return r.present(record.Notice{Markdown: "`!grants revoke ID` ends one.", Table: rows})
}
