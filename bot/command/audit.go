package command

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/storage/record"
)

func (r *Request) audit(ctx context.Context, text string) (Effect, error) {
	const usage = "Write filters as in `!audit since=7d tool=shell outcome=denied`, and add `csv` or `bundle` for a file."
	words, err := fields(text)
	var format string
	words = slices.DeleteFunc(words, func(word string) bool {
		named := strings.EqualFold(word, "csv") || strings.EqualFold(word, "bundle")
		if named {
			format = strings.ToLower(word)
		}
		return named
	})
	pairs, unpaired := Inputs(words)
	filter, invalid := audit.ParseFilter(pairs, time.Now())
	if err = cmp.Or(err, unpaired, invalid); err != nil {
		return nil, mistake(usage, err)
	}
	switch here := r.Event.Channel; {
	case filter.Channel == "" || filter.Channel.Local() == here.Local() || string(filter.Channel) == here.Local():
		filter.Channel = here
	case r.Standing.Role < record.Admin || !r.Event.Direct:
		return r.refuse("", "Another channel's audit log is shown only to an admin, in a DM."), nil
	}

	var effect Effect
	switch format {
	case "csv":
		effect, err = r.send("audit.csv", func(w io.Writer) error { return r.Audit.WriteCSV(ctx, w, filter) })
	case "bundle":
		effect, err = r.send("audit.bundle.json", func(w io.Writer) error { return r.Audit.WriteBundle(ctx, w, filter) })
	default:
		effect, err = r.listAudit(ctx, filter)
	}
	if err != nil {
		return nil, mistake("The audit log could not be read:", err)
	}
	return effect, nil
}

func (r *Request) listAudit(ctx context.Context, filter audit.Filter) (Effect, error) {
	entries, err := r.Audit.Latest(ctx, filter, listed)
	if len(entries) == 0 {
		return r.reply("No entry of the audit log matches.", ""), err
	}
	rows := [][]string{{"Time (UTC)", "What", "Outcome", "Requester", "Decided by", "Message"}}
	for _, e := range entries {
		outcome := cmp.Or(string(e.To), e.Reason, string(e.Mode)+string(e.Level))
		rows = append(rows, []string{e.At.Format(listTime), cmp.Or(string(e.Tool), string(e.Kind)), outcome, r.name(ctx, e.Actor), r.name(ctx, e.By), audit.Link(e)})
	}
	return r.present(record.Notice{Markdown: "The latest entries. Add `csv` or `bundle` for all of them.", Table: rows}), nil
}
