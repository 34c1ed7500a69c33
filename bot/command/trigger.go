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

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const (
	defaultCooldown = 5 * time.Minute
	maxMatch        = 500 // bytes of a pattern
	pathMark        = "$."
	investigate     = "investigate"

	triggerUsage = "Name a webhook or a bot, and then a plan or `investigate`: `!trigger prod restart service=$.commonLabels.service`. " +
		"In the thread of a bot's post, `this` names that bot. Add `--match=PATTERN` or `--cooldown=5m` if you like."
)

var triggerOptions = []string{"match", "cooldown"}

// slackBot is the id of an integration that has no account.
var slackBot = lazy.Regexp(`^@?(B[A-Z0-9]{4,})$`)

func (r *Request) trigger(ctx context.Context, text string) (Effect, error) {
	source, rest := cutWord(text)
	if rest == "" {
		return nil, mistake(triggerUsage, nil)
	}
	t := &record.Trigger{Cooldown: defaultCooldown}
	if err := r.source(ctx, t, bare(source)); err != nil {
		return nil, err
	}
	s := record.Schedule{Terms: record.Terms{Trigger: t}}
	if word, instructions := cutChoice(rest); word == investigate {
		if err := brief(t, instructions); err != nil {
			return nil, mistake("No trigger is set:", err)
		} else if r.Gate.NoModel {
			return nil, mistake("An investigation needs a model, and none is configured. Name a plan instead.", nil)
		}
		return r.propose(ctx, s, nil, "")
	}
	words, err := fields(rest)
	if err != nil {
		return nil, mistake(triggerUsage, err)
	}
	p, err := sortParts(words[1:], triggerOptions...)
	if err = cmp.Or(err, p.tune(t)); err != nil {
		return nil, mistake("No trigger is set:", err)
	}
	o, err := r.named(ctx, words[0], append(p.words, p.inputs...), investigate)
	if err != nil {
		return nil, err
	}
	t.Mapping = mapping(o.inputs)
	return r.propose(ctx, s, &o, "")
}

// tune gives a trigger the options that were typed.
func (p parts) tune(t *record.Trigger) (err error) {
	if t.Match = cmp.Or(p.options["match"], t.Match); len(t.Match) > maxMatch {
		return fmt.Errorf("--match may have %d bytes. Shorten it.", maxMatch)
	} else if _, err := regexp.Compile(t.Match); err != nil {
		return fmt.Errorf("--match is not an RE2 pattern: %w", err)
	}
	t.Cooldown, err = p.duration("cooldown", t.Cooldown)
	return err
}

// brief gives an investigation the instructions and options in text.
func brief(t *record.Trigger, text string) error {
	p, err := sortProse(text, triggerOptions...)
	t.Brief = cmp.Or(strings.Join(p.words, ""), t.Brief)
	return cmp.Or(err, p.tune(t))
}

// subscript is JSONPath's way to write an index, or a key with dots in it.
var subscript = lazy.Regexp(`\[(\d+|['"‘“][^\]]+['"’”])\]`)

// mapping picks the inputs whose values are paths into an alert, and writes those as gjson does.
func mapping(inputs map[string]string) map[string]string {
	paths := map[string]string{}
	for name, value := range inputs {
		value = subscript().ReplaceAllStringFunc(value, func(key string) string { return "." + gjson.Escape(strings.Trim(key, `[]'"‘’“”`)) })
		if path, mapped := strings.CutPrefix(value, pathMark); mapped {
			paths[name] = path
		}
	}
	return paths
}

// source reads what a trigger listens to.
func (r *Request) source(ctx context.Context, t *record.Trigger, word string) error {
	channel, hooks := r.Event.Channel, maps.Clone(r.Roles.Config.Webhooks)
	maps.DeleteFunc(hooks, func(_ string, h config.Webhook) bool { return !r.Standing.Covers(h.Channels) })
	user, isUser := config.ParseUser(word)
	switch _, isHook := hooks[choice[string](word)]; {
	case channel.Platform() == record.Console:
		return mistake("Alerts reach only a server. Set the trigger in Slack or Matrix.", nil)
	case isHook:
		t.Webhook = choice[string](word)
	case isUser:
		// On Matrix any account can post notices.
		if role, err := r.Roles.Role(ctx, channel, user); err != nil {
			return mistake("That account could not be looked up:", err)
		} else if user.Platform() != channel.Platform() || user.Platform() == record.Slack && role > record.Outsider {
			return mistake("That is no bot of this platform, so the trigger would never fire. "+triggerUsage, nil)
		}
		t.Bot = user
	case slackBot().MatchString(word):
		t.Bot = record.Slack.User(slackBot().FindStringSubmatch(word)[1])
	case choice[string](word) == "this" && len(r.Bots) > 0:
		t.Bot = r.Bots[0]
	case choice[string](word) == "this":
		return mistake("No bot has posted in this thread. Reply to one of its alerts with this command.", nil)
	default:
		names := slices.Sorted(maps.Keys(hooks))
		known := cmp.Or(strings.Join(names, ", "), "none; an admin adds them under webhooks in reprise.yaml")
		return mistake(view.Span(word)+" is neither a bot nor a webhook."+didYouMean(word, append(names, "this")...)+" "+triggerUsage,
			errors.New("The webhooks open to you here: "+known))
	}
	return nil
}

// Investigate starts a turn in plan mode that a trigger asks for on its owner's behalf.
func (c *Commands) Investigate(ctx context.Context, lease *storage.Lease, owner record.UserID, request string) (func(*storage.Tx) error, error) {
	conversation := lease.Conversation()
	d, err := c.DefaultsOf(ctx, conversation.Channel)
	if err != nil {
		return nil, err
	}
	if !conversation.Engaged() {
		conversation.Tools = d.Tools
	}
	r := &Request{Commands: c, Lease: lease, Event: chat.Event{Channel: conversation.Channel, Author: owner}, Name: "a trigger"}
	r.Standing, err = c.Roles.Standing(ctx, conversation, owner)
	return func(tx *storage.Tx) error {
		if here := tx.Edit(); !here.Engaged() {
			here.Mode, here.Level, here.Tools = record.ModePlan, d.Level, d.Tools
		}
		return r.sayIn(record.ModePlan, queueing, request)(tx)
	}, err
}
