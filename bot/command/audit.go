package command

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage/record"
)

func (r *Request) audit(ctx context.Context, text string) (Effect, error) {
	const usage = "Write filters as in `!audit since=7d tool=shell outcome=denied`, and add `csv` or `bundle` for a file."
	filter, format, err := r.readFilter(text)
	if err != nil {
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

// readFilter takes filters as name=value, or as the command line has them.
func (r *Request) readFilter(text string) (_ audit.Filter, format string, err error) {
	formats := []string{"csv", "bundle"}
	words, err := fields(text)
	if err != nil {
		return audit.Filter{}, "", err
	}
	pairs := map[string]string{}
	for i := 0; i < len(words); i++ {
		word, value, paired := strings.Cut(words[i], "=")
		name := cmp.Or(optionOf(word), choice[string](word))
		switch {
		case !paired && slices.Contains(formats, name):
			name, value = "format", name
		case !paired && optionOf(word) != "" && i+1 < len(words):
			i++
			value = words[i]
		case !paired:
			return audit.Filter{}, "", fmt.Errorf("%.40q is neither a filter nor a format%s.", word, suggest.Hint(name, formats))
		}
		if _, again := pairs[name]; again {
			return audit.Filter{}, "", fmt.Errorf("%.40s is given twice. Keep one.", name)
		}
		if pairs[name] = cmp.Or(string(r.Event.Channels[bare(value)]), bare(value)); name == "tool" {
			pairs[name] = string(spelt(value, r.Standing.Tools.Names()))
		}
	}
	if format = strings.ToLower(pairs["format"]); format != "" && !slices.Contains(formats, format) {
		return audit.Filter{}, "", fmt.Errorf("%.40q is not a format%s.", format, suggest.Hint(format, formats))
	}
	delete(pairs, "format")
	filter, err := audit.ParseFilter(pairs, time.Now())
	return filter, format, err
}

func (r *Request) listAudit(ctx context.Context, filter audit.Filter) (Effect, error) {
	entries, err := r.Audit.Latest(ctx, filter, listed)
	if len(entries) == 0 {
		text := "No entry of the audit log matches."
		if r.Standing.Tools.Find(filter.Tool) == nil {
			text += didYouMean(filter.Tool, r.Standing.Tools.Names()...)
		}
		return r.reply(text, ""), err
	}
	rows := [][]string{{"Time (UTC)", "What", "Outcome", "Requester", "Decided by", "Message"}}
	for _, e := range entries {
		outcome := cmp.Or(string(e.To), e.Reason, string(e.Mode)+string(e.Level))
		rows = append(rows, []string{e.At.Format(listTime), cmp.Or(string(e.Tool), string(e.Kind)), outcome, r.name(ctx, e.Actor), r.name(ctx, e.By), audit.Link(e)})
	}
	return r.present(record.Notice{Markdown: "The latest entries. Add `csv` or `bundle` for all of them.", Table: rows}), nil
}
