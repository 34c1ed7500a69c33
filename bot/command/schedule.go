package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/when"
	"github.com/reprise/reprise/storage/record"
)

const (
	defaultGrace = time.Hour

	scheduleUsage = "Name a plan and say when: `!schedule restart-export every weekday at 06:30`. Inputs follow as `name=value`, " +
		"and then any of `--report=always|on_change|on_failure`, `--to=#channel`, `--overlap=skip|queue` and `--grace=1h`."
)

var scheduleOptions = []string{"report", "to", "overlap", "grace"}

func (r *Request) schedule(ctx context.Context, text string) (Effect, error) {
	words, err := fields(text)
	if r.manages(ctx, words) {
		return r.Do(ctx, chat.Invocation{Command: "schedules", Text: text})
	}
	for name, values := range r.form() {
		if name == "when" {
			words = append(words, values...)
		} else {
			words = append(words, "--"+name+"="+strings.Join(values, ""))
		}
	}
	if len(words) == 1 { // as the Schedule button's typed twin has
		return nil, mistake(strings.Replace(scheduleUsage, "restart-export", strings.Trim(view.Span(bare(words[0])), "`"), 1), nil)
	} else if len(words) == 0 || err != nil {
		return nil, mistake(scheduleUsage, err)
	}
	p, err := sortParts(words[1:], scheduleOptions...)
	if err != nil {
		return nil, mistake(scheduleUsage, err)
	}
	o, err := r.named(ctx, words[0], p.inputs, scheduleVerbs...)
	if err != nil {
		return nil, err
	}
	zone, err := r.zone(ctx)
	if err != nil {
		return nil, err
	}
	terms, err := r.amend(record.Terms{Report: record.ReportAlways, Grace: defaultGrace}, p, zone)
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

// amend returns the terms with the time and the options that were typed.
func (r *Request) amend(t record.Terms, p parts, zone *time.Location) (_ record.Terms, err error) {
	if len(p.words) > 0 || t.When == (when.Spec{}) {
		if t.When, err = when.Parse(strings.Join(p.words, " "), zone, time.Now()); err != nil {
			return t, err
		}
	}
	if t.Report, err = oneOf(p, "report", t.Report, record.ReportModes()...); err != nil {
		return t, err
	}
	overlap, err := oneOf(p, "overlap", map[bool]string{true: "queue", false: "skip"}[t.Queue], "skip", "queue")
	if t.Queue = overlap == "queue"; err != nil {
		return t, err
	}
	if to := bare(p.options["to"]); to != "" {
		if t.To, err = config.ParseChannel(cmp.Or(string(r.Event.Channels[to]), to)); err != nil {
			return t, fmt.Errorf("What follows --to %w.", err)
		}
	}
	t.Grace, err = p.duration("grace", t.Grace)
	return t, err
}

func (*Commands) scheduleForm(context.Context, chat.Event) (*chat.Form, error) {
	return &chat.Form{Title: "Schedule", Submit: "Review", Fields: []chat.Field{
		{Name: "when", Label: "When", Hint: "every weekday at 06:30, tomorrow 9am, or cron"},
		{Name: "report", Label: "Report", Values: []string{"always"}, Options: []string{"always", "on_change", "on_failure"}},
	}}, nil
}
