package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reprise/reprise/agent/knowledge"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func (r *Request) skills(_ context.Context, text string) (_ Effect, err error) {
	all, problems := r.Turns.Skills.List()
	chosen := r.Lease.Conversation().Skills
	rows, names := [][]string{{"Skill", "Selected", "Description"}}, make([]string, len(all))
	for i, skill := range all {
		if names[i] = skill.Name; skill.UserInvocable {
			skill.Name = "$" + skill.Name
		}
		rows = append(rows, []string{skill.Name, map[bool]string{true: "yes", false: "no"}[chosen.Has(names[i], true)], fmt.Sprintf("%.120s", skill.Description)})
	}
	if text == "" || choice[string](text) == "list" {
		notice := record.Notice{Markdown: "`$name` in a message invokes one, and `!skills +name -name` chooses.", Table: rows}
		if len(all) == 0 {
			notice.Markdown = "There are no skills. An admin can list their folders under `skills` in reprise.yaml."
		}
		if len(problems) > 0 && r.Standing.Role >= record.Approver {
			notice.Detail = errors.Join(problems...).Error()
		}
		return r.present(notice), nil
	}
	for _, entry := range entries(strings.ToLower(strings.ReplaceAll(text, "$", ""))) {
		if entry == "reset" {
			chosen = nil
		} else if chosen, err = withPattern(chosen, entry, names); err != nil {
			return nil, mistake("Nothing has changed. Write it as in `!skills -* +triage`.", err)
		}
	}
	return r.set(func(c *record.Conversation) { c.Skills = chosen }, "Skills: "+view.Span(cmp.Or(strings.Join(chosen, " "), "all"))+"."), nil
}

func (r *Request) knowledge(ctx context.Context, text string) (Effect, error) {
	switch verb, name := cutChoice(text); {
	case verb == "" || verb == "list":
		return r.listKnowledge(ctx)
	case verb == "on" || verb == "off":
		return r.set(func(c *record.Conversation) { c.NoKnowledge = verb == "off" }, "Knowledge is "+verb+"."), nil
	case verb != "add" && verb != "remove":
		return nil, r.misused(verb, "off", "on", "add", "remove", "list")
	case r.Standing.Role < record.Approver:
		return r.refuse("", r.needs(record.Approver, "change the channel's knowledge")), nil
	case verb == "remove":
		return r.removeKnowledge(ctx, name)
	case len(r.Files) == 0:
		return nil, mistake("Attach the files to the message: Markdown, text, HTML or PDF.", nil)
	}
	var lines []string
	for _, file := range r.Files {
		passages := 0
		data, err := file.Read()
		if err == nil {
			passages, err = r.Knowledge.Add(ctx, r.Event.Channel, file.Name, data)
		}
		if lines = append(lines, fmt.Sprintf("Added %s to the channel's knowledge: %d passages.", view.Span(file.Name), passages)); err != nil {
			lines[len(lines)-1] = view.Span(file.Name) + " was not added: " + view.Span(err.Error())
		}
	}
	return r.set(func(*record.Conversation) {}, strings.Join(lines, "\n")), nil
}

func (r *Request) removeKnowledge(ctx context.Context, name string) (Effect, error) {
	sources, err := r.Knowledge.Sources(ctx, knowledge.Scope{Channel: r.Event.Channel, Covers: r.Standing.Covers})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, s := range sources {
		names = append(names, s.Name)
	}
	if !slices.Contains(names, name) { // a file's own name may hold what bare drops
		name = spelt(name, names)
	}
	if err = r.Knowledge.Remove(ctx, r.Event.Channel, name); errors.Is(err, storage.ErrNotFound) {
		others := slices.DeleteFunc(names, func(other string) bool { return other == name })
		return nil, mistake("This channel has no such upload."+didYouMean(name, others...)+" `!knowledge` lists them.", nil)
	}
	return r.set(func(*record.Conversation) {}, "Removed "+view.Span(name)+" from the channel's knowledge."), err
}

func (r *Request) listKnowledge(ctx context.Context) (Effect, error) {
	sources, err := r.Knowledge.Sources(ctx, knowledge.Scope{Channel: r.Event.Channel, Covers: r.Standing.Covers})
	notice := record.Notice{Markdown: "Knowledge is on here.", Table: [][]string{{"Source", "Files", "Passages"}}}
	for _, s := range sources {
		notice.Table = append(notice.Table, []string{s.Name, strconv.Itoa(s.Files), strconv.Itoa(s.Passages)})
	}
	if len(sources) == 0 {
		notice.Markdown = "This channel has no knowledge. `!knowledge add` with files attached gives it some."
	} else if r.Lease.Conversation().NoKnowledge {
		notice.Markdown = "Knowledge is off here. `!knowledge on` has me search it."
	}
	return r.present(notice), err
}
