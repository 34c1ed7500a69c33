package command

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/internal/when"
	"github.com/reprise/reprise/storage/record"
)

const (
	scheduleUsage = "Name a plan and say when: `!schedule restart-export every weekday at 06:30`. Inputs follow as `name=value`, " +
		"and then any of `--report=always|on_change|on_failure`, `--to=#channel`, `--overlap=skip|queue` and `--grace=1h`."
)

// named finds a plan. A card's code brings the card's inputs with it.
func (r *Request) named(ctx context.Context, word string, inputs []string) (o order, err error) {
	typed, _ := cutCode(word)
	if at, unknown := r.offerAt(ctx, r.Event.Channel, typed); unknown == nil {
		o, err = r.reorder(ctx, r.Event.Channel, at)
	} else {
		o.Found, err = r.find(ctx, word)
	}
	return o, cmp.Or(err, o.read(inputs, nil))
}

func (r *Request) schedule(ctx context.Context, text string) (Effect, error) {
	words, err := fields(text)
	if r.manages(ctx, words) {
		return r.schedules(ctx, text)
	}
	for name, values := range r.form() {
		if name == "when" {
			words = append(words, values...)
		} else {
			words = append(words, "--"+name+"="+strings.Join(values, ""))
		}
	}
	if err != nil || len(words) < 2 {
		return nil, mistake(strings.Replace(scheduleUsage, "restart-export", strings.Trim(view.Span(cmp.Or(text, "restart-export")), "`"), 1), err)
	}
	p, err := sortParts(words[1:], "report", "to", "overlap", "grace")
	if err != nil {
		return nil, mistake(scheduleUsage, err)
	}
	o, err := r.named(ctx, words[0], p.inputs)
	if err != nil {
		return nil, err
	}
	zone, err := r.zone(ctx)
	if err != nil {
		return nil, err
	}
	terms, err := p.terms(zone, r.Event.Channels)
	if err != nil {
		return nil, mistake("Nothing is scheduled:", err)
	}
	return r.propose(ctx, record.Schedule{Terms: terms}, &o, "")
}

// manages reports whether words were meant for !schedules. A plan may be named like one of its verbs.
func (r *Request) manages(ctx context.Context, words []string) bool {
	if len(words) == 0 || !slices.Contains(scheduleVerbs, choice[string](words[0])) {
		return false
	} else if len(words) <= 2 || choice[string](words[1]) == "now" {
		return true
	}
	typed, _ := cutCode(words[1])
	_, err := r.Rows.ScheduleByCode(ctx, r.Event.Channel, typed)
	return err == nil
}

// zone is the author's, or else the channel's.
func (r *Request) zone(ctx context.Context) (*time.Location, error) {
	person, err := r.Roles.Person(ctx, r.Event.Author)
	if zone, unknown := when.LoadZone(person.Zone); person.Zone != "" && unknown == nil {
		return zone, nil
	}
	return cmp.Or(r.Roles.Config.Channels[r.Event.Channel].Timezone, r.Roles.Config.Timezone), err
}

func scheduleForm() *chat.Form {
	return &chat.Form{Title: "Schedule", Submit: "Review", Fields: []chat.Field{
		{Name: "when", Label: "When", Hint: "every weekday at 06:30, tomorrow 9am, or cron"},
		{Name: "report", Label: "Report", Values: []string{"always"}, Options: []string{"always", "on_change", "on_failure"}},
	}}
}
