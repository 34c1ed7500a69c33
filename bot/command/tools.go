package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const (
	toolsListed = 60
	maxPatterns = 2000 // of one mode's tools, or of the skills
	maxPicked   = 100  // options of one field
)

var errPatterns = fmt.Errorf("a selection may have %d patterns; use wider ones, after reset", maxPatterns)

// pickable leaves out the tools that only steer a conversation.
func pickable(s gate.Standing) tool.Catalog {
	return s.Tools.Where(func(t *tool.Tool) bool { return t.Modes == nil })
}

func (r *Request) tools(_ context.Context, text string) (Effect, error) {
	word, rest := cutWord(text)
	mode := choice[record.Mode](word)
	if form := r.form(); form != nil {
		return r.choose(r.picked(text, form))
	}
	if !slices.Contains(record.Modes(), mode) || rest == "" {
		if chooses(text) {
			return nil, mistake("Name the mode first, as in `!tools execute +fs__* -shell`."+didYouMean(mode, record.Modes()...), nil)
		}
		return r.listTools(bare(text)), nil
	}
	chosen := maps.Collect(maps.All(r.Standing.Selection))
	for _, entry := range entries(rest) {
		switch strings.ToLower(entry) {
		case "on", "reset":
			delete(chosen, mode)
		case "off":
			chosen[mode] = []string{"-*"}
		default:
			if strings.HasPrefix(strings.ToLower(entry), "-knowledge") && r.Standing.Tools.Find(tool.Knowledge) != nil {
				return nil, mistake("Knowledge keeps its tool selected while it is on. `!knowledge off` drops it.", nil)
			}
			var err error
			if chosen[mode], err = withPattern(chosen[mode], entry, r.Standing.Tools.Names()); err != nil {
				return nil, mistake("Nothing has changed. Write it as in `!tools execute +fs__* -shell`.", err)
			}
		}
	}
	return r.choose(chosen)
}

// withPattern adds an entry, which must match one of the names.
func withPattern[Name ~string](p record.Patterns, entry string, names []Name) (record.Patterns, error) {
	if len(p) >= maxPatterns {
		return nil, errPatterns
	} else if len(entry) < 2 || entry[0] != '+' && entry[0] != '-' {
		return nil, fmt.Errorf("%.80q does not start with + or -%s", entry, suggest.Hint(entry, []string{"reset"}))
	}
	for _, pattern := range []string{entry[1:], string(spelt(entry[1:], names)), strings.ToLower(entry[1:])} {
		if slices.ContainsFunc(names, func(name Name) bool { ok, _ := path.Match(pattern, string(name)); return ok }) {
			return append(slices.DeleteFunc(slices.Clone(p), func(old string) bool { return old[1:] == pattern }), entry[:1]+pattern), nil
		}
	}
	return nil, fmt.Errorf("%.80q matches nothing here%s", entry[1:], suggest.Hint(Name(entry[1:]), names))
}

// chooses reports whether text is meant to choose tools, and not to search for them.
func chooses(text string) bool {
	all := entries(strings.ToLower(text))
	return slices.ContainsFunc(all, func(entry string) bool { return len(entry) > 1 && (entry[0] == '+' || entry[0] == '-') }) ||
		len(all) > 0 && slices.Contains([]string{"on", "off", "reset"}, all[len(all)-1])
}

func (r *Request) choose(chosen record.Selection) (Effect, error) {
	if r.Standing.Role < record.Approver {
		return r.refuse("", r.needs(record.Approver, "change the tools")), nil
	}
	standing, counts := r.Standing, make([]string, 0, len(record.Modes()))
	standing.Selection = chosen
	for _, mode := range record.Modes() {
		if len(chosen[mode]) > maxPatterns {
			return nil, mistake("Nothing has changed:", errPatterns)
		}
		offered := r.Gate.Offered(standing, mode).Where(func(t *tool.Tool) bool { return t.Modes == nil })
		counts = append(counts, fmt.Sprintf("%d in `%s`", len(offered), mode))
	}
	text := "Tools: " + strings.Join(counts, ", ") + "."
	if r.Standing.Tools.Find(tool.Knowledge) != nil {
		text += " `knowledge_search` stays until `!knowledge off`."
	}
	encoded, err := json.Marshal(chosen)
	return Then(func(tx *storage.Tx) error {
		tx.Edit().Tools = chosen
		return tx.Audit(record.Entry{Kind: record.EntrySetting, By: r.Event.Author, Args: encoded, Reason: "Chose the tools."})
	}, r.confirm(text)), err
}

func describeSelection(s record.Selection) (text string) {
	for _, mode := range record.Modes() {
		if len(s[mode]) > 0 {
			text += ", with " + view.Span(string(mode)+" "+strings.Join(s[mode], " "))
		}
	}
	return text
}

// matching is the tools that a search finds, by server.
func matching(s gate.Standing, query string) tool.Catalog {
	found := pickable(s)
	if query != "" {
		found = found.Search(query, len(found))
	}
	slices.SortFunc(found, func(a, b *tool.Tool) int { return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.Name, b.Name)) })
	return found
}

func (r *Request) listTools(query string) Effect {
	found := matching(r.Standing, query)
	offered := map[record.Mode]tool.Catalog{}
	for _, mode := range record.Modes() {
		offered[mode] = r.Gate.Offered(r.Standing, mode)
	}
	rows := [][]string{{"Tool", "From", "Effect", "Offered in"}}
	for _, t := range found[:min(len(found), toolsListed)] {
		var modes []string
		for _, mode := range record.Modes() {
			if offered[mode].Find(t.Name) != nil {
				modes = append(modes, string(mode))
			}
		}
		where, rule := cmp.Or(strings.Join(modes, ", "), "none: switched off here"), r.Gate.Rules[t.Name]
		switch {
		case rule.Deny && rule.When == nil:
			where = "none: the config denies it"
		case rule.Deny:
			where += "; some calls are denied"
		case rule.Approval != "":
			where += "; approval " + string(rule.Approval)
		}
		rows = append(rows, []string{string(t.Name), cmp.Or(t.Server, "Reprise"), string(r.Gate.Rules.Effect(t)), where})
	}

	notice := record.Notice{Markdown: fmt.Sprintf("%d of %d tools. `!tools WORDS` searches, and `!tools execute +fs__* -shell` chooses.", len(rows)-1, len(pickable(r.Standing)))}
	switch {
	case r.Roles.Config.ToolsOff:
		notice.Markdown = "Tools are off in the config."
	case len(pickable(r.Standing)) == 0:
		notice.Markdown = "No tools are within your reach here. An admin can list this channel under `channels` in reprise.yaml."
	case len(found) > 0:
		if notice.Table = rows; view.HasForms(r.Event.Channel) && len(found) <= maxPicked {
			notice.Actions = []record.Action{{Label: "Choose tools", Command: "tools", Text: query, Opens: true}}
		}
	}
	return func(tx *storage.Tx) error {
		r.show(tx, notice)
		r.warn(tx)
		return nil
	}
}

func (c *Commands) toolsForm(ctx context.Context, press chat.Event) (*chat.Form, error) {
	conversation, err := c.Rows.ConversationAt(ctx, press.Channel, press.Thread)
	if errors.Is(err, storage.ErrNotFound) {
		var d record.Defaults
		d, err = c.DefaultsOf(ctx, press.Channel)
		conversation = record.Conversation{Channel: press.Channel, Tools: d.Tools}
	}
	if err != nil {
		return nil, err
	}
	standing, err := c.Roles.Standing(ctx, conversation, press.Author)
	form := &chat.Form{Title: "Tools", Submit: "Choose"}
	for _, mode := range record.Modes() {
		field, offered := chat.Field{Name: string(mode), Label: "In " + string(mode) + " mode", Several: true, Optional: true}, c.Gate.Offered(standing, mode)
		for _, t := range matching(standing, press.Invocation.Text) {
			if mode != record.ModePlan || c.Gate.Rules.Effect(t) == record.EffectRead {
				field.Options = append(field.Options, string(t.Name))
			}
			if offered.Find(t.Name) != nil {
				field.Values = append(field.Values, string(t.Name))
			}
		}
		if len(field.Options) > 0 {
			form.Fields = append(form.Fields, field)
		}
	}
	// A form that is sent empty has no values, and would be taken for a search.
	form.Fields = append(form.Fields, chat.Field{Name: "scope", Label: "Applies to", Options: []string{"This conversation"}, Values: []string{"This conversation"}})
	return form, err
}

// picked is the selection with a form's changes.
func (r *Request) picked(query string, form map[string][]string) record.Selection {
	chosen := maps.Collect(maps.All(r.Standing.Selection))
	for _, mode := range record.Modes() {
		offered := r.Gate.Offered(r.Standing, mode)
		for _, t := range matching(r.Standing, query) {
			if wanted := slices.Contains(form[string(mode)], string(t.Name)); wanted != (offered.Find(t.Name) != nil) {
				chosen[mode] = append(slices.Clip(chosen[mode]), map[bool]string{true: "+", false: "-"}[wanted]+string(t.Name))
			}
		}
	}
	return chosen
}
