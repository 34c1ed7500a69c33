package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/schedule"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/internal/when"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const (
	defaultGrace = time.Hour
	firstShown   = 3
	maxSchedules = 1000 // in a channel

	scheduleUsage = "Name a plan and say when: `!schedule restart-export every weekday at 06:30`. Inputs follow as `name=value`, " +
		"and then any of `--report=always|on_change|on_failure`, `--to=#channel`, `--overlap=skip|queue` and `--grace=1h`."
)

// parts is what follows a plan's name, sorted.
type parts struct {
	words, inputs []string
	prose         []string // both, in their order
	flags         map[string]string
}

// optionStart leaves out what prose holds, such as "df -h" and "-5".
var optionStart = regexp.MustCompile(`^[-–—]+\pL{2}`)

// sortParts takes flags as --name=value, with whatever dashes a keyboard made of those.
func sortParts(words []string, known ...string) (p parts, err error) {
	p.flags = map[string]string{}
	for i := 0; i < len(words); i++ {
		word := words[i]
		name, value, paired := strings.Cut(strings.TrimLeft(word, "-–—"), "=")
		switch flag := strings.ToLower(name); {
		case optionStart.MatchString(word):
			if !slices.Contains(known, flag) {
				return p, fmt.Errorf("There is no option --%.40s%s.", name, suggest.Hint(flag, known))
			}
			if !paired && i+1 < len(words) {
				i++
				value = words[i]
			}
			p.flags[flag] = value
		case paired && name != "CRON_TZ" && name != "TZ":
			p.inputs, p.prose = append(p.inputs, word), append(p.prose, word)
		default:
			p.words, p.prose = append(p.words, word), append(p.prose, word)
		}
	}
	return p, nil
}

func (p parts) duration(flag string, otherwise time.Duration) (time.Duration, error) {
	text, given := p.flags[flag]
	if !given {
		return otherwise, nil
	}
	d, err := plan.ParseWait(strings.TrimRight(text, wrapping))
	if err != nil || d < time.Second {
		return 0, fmt.Errorf("Give --%s a length of time of a second or more, such as 30m.", flag)
	}
	return d, nil
}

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
		return nil, mistake(strings.Replace(scheduleUsage, "restart-export", strings.Trim(code(cmp.Or(text, "restart-export")), "`"), 1), err)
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

func (p parts) terms(zone *time.Location, named map[string]record.ChannelID) (t record.Terms, err error) {
	if t.When, err = when.Parse(strings.Join(p.words, " "), zone, time.Now()); err != nil {
		return t, err
	}
	t.Report = choice[record.ReportMode](strings.ReplaceAll(cmp.Or(p.flags["report"], "always"), "-", "_"))
	if !slices.Contains(record.ReportModes(), t.Report) {
		return t, errors.New("Give --report as always, on_change or on_failure.")
	}
	overlap := choice[string](cmp.Or(p.flags["overlap"], "skip"))
	if t.Queue = overlap == "queue"; !t.Queue && overlap != "skip" {
		return t, errors.New("Give --overlap as skip or queue.")
	}
	to := strings.TrimRight(p.flags["to"], ".,")
	if t.To, err = config.ParseChannel(cmp.Or(string(named[to]), to)); err != nil {
		return t, fmt.Errorf("What follows --to %w.", err)
	}
	t.Grace, err = p.duration("grace", defaultGrace)
	return t, err
}

// propose shows a schedule for signing, with the author as its owner. An order is nil for an investigation.
// The plan is reviewed as it will run, with none of this thread's settings or secrets.
func (r *Request) propose(ctx context.Context, s record.Schedule, o *order, previous record.Digest) (Effect, error) {
	here := r.Lease.Conversation()
	s.Channel, s.Owner, s.Title, s.Direct = here.Channel, r.Event.Author, "investigation", here.Direct
	if err := r.admit(ctx, &s); err != nil {
		return nil, err
	}
	var proposal *gate.Proposal
	if o != nil {
		var err error
		if proposal, err = r.reviewFor(ctx, s, *o); err != nil {
			return nil, err
		}
	}
	return func(tx *storage.Tx) error {
		r.open(tx)
		c := record.Checkpoint{Kind: record.AskSchedule, Requester: s.Owner, Schedule: &s, Copy: r.Roles.ApprovalsChannel(s.Channel)}
		if proposal != nil {
			if err := proposal.Pin(tx, &c, previous); err != nil {
				return err
			}
			s.Title = fmt.Sprintf("%s v%d", c.Offer.Name, c.Offer.Version)
		}
		return tx.AddCheckpoint(&c)
	}, nil
}

// admit checks all of a schedule but its plan, and gives it its id and first firings.
func (r *Request) admit(ctx context.Context, s *record.Schedule) error {
	if s.ID == "" {
		if n, err := r.Rows.CountSchedules(ctx, s.Channel); err != nil {
			return err
		} else if n >= maxSchedules {
			return mistake(fmt.Sprintf("A channel may have %d schedules and triggers. `!schedules delete CODE` makes room.", maxSchedules), nil)
		}
		s.ID = record.NewID[record.ScheduleID]()
	}
	if !r.Schedules.Hears(r.Standing, s.Terms) {
		return mistake("Its webhook is not open to you here. An admin lists this channel under the webhook's channels in reprise.yaml.", nil)
	}
	if s.To == s.Channel {
		s.To = ""
	}
	if role, err := r.Roles.Role(ctx, cmp.Or(s.To, s.Channel), s.Owner); err != nil {
		return err
	} else if role < record.Member {
		return mistake("Reports can go only to a channel on this platform where you are a member.", nil)
	}
	s.First = nil
	for at := s.When.Next(time.Now()); !at.IsZero() && len(s.First) < firstShown; at = s.When.Next(at) {
		s.First = append(s.First, at)
	}
	return nil
}

func (r *Request) reviewFor(ctx context.Context, s record.Schedule, o order) (*gate.Proposal, error) {
	owner := *r
	var err error
	if owner.Standing, err = r.Schedules.Standing(ctx, s.Channel, s.Owner); err != nil {
		return nil, err
	}
	p, err := owner.parse(o.Found)
	if err != nil {
		return nil, err
	}
	cannot := "The plan could not run on a " + s.Noun() + ", which has none of this thread's settings or secrets:"
	if why, err := r.Gate.MissingSecret(ctx, owner.Standing, s.Owner, s.Channel, p); err != nil || why != "" {
		return nil, cmp.Or(err, mistake(cannot, errors.New(why)))
	}
	if s.Trigger != nil {
		if p, err = p.Opened(slices.Sorted(maps.Keys(s.Trigger.Mapping))); err != nil {
			return nil, mistake("The plan cannot take its inputs from alerts:", err)
		}
		maps.DeleteFunc(o.inputs, func(name, _ string) bool { return s.Trigger.Mapping[name] != "" })
	}
	proposal, err := r.Gate.Review(owner.Standing, p, o.inputs, record.Manner{Schedule: s.ID})
	if err != nil {
		return nil, mistake(cannot, err)
	}
	proposal.Authors = o.Authors
	return proposal, nil
}

// signSchedule puts a schedule in force, or new terms in place of its old ones.
func (r *Request) signSchedule(c record.Checkpoint) Effect {
	return func(tx *storage.Tx) error {
		signed := *c.Schedule
		s, err := tx.HoldSchedule(signed.ID)
		switch isNew := signed.Offer == ""; {
		case errors.Is(err, storage.ErrNotFound) && isNew:
			s, s.Code = signed, c.Code
		case errors.Is(err, storage.ErrNotFound), err == nil && s.Offer != signed.Offer:
			return r.settle(c, record.Cancelled, "It has been deleted or changed since this card was made.")(tx)
		case err != nil:
			return err
		}
		if s.Next.IsZero() { // otherwise an occurrence that is due now would be lost
			s.Next = signed.When.Next(tx.Now())
		}
		if s.Next.IsZero() && s.Trigger == nil {
			return r.settle(c, record.Cancelled, "Its time has passed. Schedule it again.")(tx)
		}
		s.Owner, s.Title, s.Terms, s.Signature, s.Offer, s.Paused, s.Failures = signed.Owner, signed.Title, signed.Terms, c.ID, c.ID, "", 0
		announce(tx, fmt.Sprintf("The %s %s is on.%s `!schedules` lists this channel's.", s.Noun(), code(s.Code), nextRun(s)))
		if err := task.Settle(tx, c, task.Decision{State: record.Done, By: r.Event.Author}); err != nil {
			return err
		}
		return cmp.Or(tx.SaveSchedule(s), schedule.Change(tx, s, r.Event.Author, "signed, "+s.Words()+"."))
	}
}

func nextRun(s record.Schedule) string {
	if s.Next.IsZero() {
		return ""
	}
	return " It next runs on " + s.Local(s.Next) + "."
}

func scheduleForm() *chat.Form {
	return &chat.Form{Title: "Schedule", Submit: "Review", Fields: []chat.Field{
		{Name: "when", Label: "When", Hint: "every weekday at 06:30, tomorrow 9am, or cron"},
		{Name: "report", Label: "Report", Values: []string{"always"}, Options: []string{"always", "on_change", "on_failure"}},
	}}
}
