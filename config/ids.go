package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/storage/record"
)

// idKind is how one kind of id is typed or pasted. Each pattern's group is the platform's own id.
type idKind[ID ~string] struct {
	slack, matrix func() *regexp.Regexp
	qualify       func(record.Platform, string) ID
	help          string
}

var (
	userID = idKind[record.UserID]{
		slack:   lazy.Regexp(`^(?:slack:|@|!subteam\^)?([UWS][A-Z0-9]+)$`),
		matrix:  lazy.Regexp(`^(?:matrix:)?(@[^:]+:.+)$`),
		qualify: record.Platform.User,
		help:    `an account id such as U012ABC (in Slack: profile, More, Copy member ID) or "@ops:example.org"`,
	}
	channelID = idKind[record.ChannelID]{
		slack:   lazy.Regexp(`^(?:slack:|#)?([CDG][A-Z0-9]+)$`),
		matrix:  lazy.Regexp(`^(?:matrix:)?(!.+)$`),
		qualify: record.Platform.Channel,
		help:    `a channel id such as C012ABC (in Slack: at the foot of the channel's details) or "!room:example.org"`,
	}

	// entry is a mention, whose label may hold spaces, or a word.
	entry = lazy.Regexp(`<[^<>]*>|[^\s\pZ,;"'\[\]]+(?:\[[0-9a-fA-F:]+\](?::\d+)?)?`)
	// server starts the other ways to write "everyone on a Matrix server".
	server  = lazy.Regexp(`^\*?:`)
	mention = lazy.Regexp(`^<([^|>]*)(?:\|.*)?>$`)
)

func (k idKind[ID]) parse(text string) (ID, bool) {
	text = mention().ReplaceAllString(strings.TrimSpace(text), "$1")
	text = server().ReplaceAllString(text, "@*:")
	if match := k.slack().FindStringSubmatch(text); match != nil {
		return k.qualify(record.Slack, match[1]), true
	}
	if match := k.matrix().FindStringSubmatch(text); match != nil {
		return k.qualify(record.Matrix, match[1]), true
	}
	return "", false
}

// list reads ids from a list or from text. It is nil only if the key is absent.
func (k idKind[ID]) list(c document.Cursor) []ID {
	if c.Node == nil {
		return nil
	}
	// Commenting out a list's last item must not widen it to the default.
	if !c.Given() {
		c.Fail("has no value; write [] for none, or remove the key for the default")
	}
	places := []document.Cursor{c}
	if c.Node.Kind == document.List {
		places = nil
		for _, item := range c.Items {
			places = append(places, item)
		}
	}
	ids, seen := []ID{}, map[ID]bool{}
	for _, place := range places {
		for i, text := range entry().FindAllString(place.Text(), -1) {
			id, ok := k.parse(text)
			if !ok {
				place.Fail("entry %d is not %s; names can change, so they do not count", i+1, k.help)
			} else if !seen[id] {
				ids, seen[id] = append(ids, id), true
			}
		}
	}
	return slices.Clip(ids)
}

// one reads a single id, if one is given.
func (k idKind[ID]) one(c document.Cursor) ID {
	id, ok := k.parse(c.Text())
	if c.Given() && !ok {
		c.Fail("is not %s", k.help)
	}
	return id
}

// ParseChannel reads a channel's id as people type it. That of a terminal is "console:" and its folder.
func ParseChannel(text string) (record.ChannelID, error) {
	if id := record.ChannelID(text); text == "" || id.Platform() == record.Console {
		return id, nil
	}
	if id, ok := channelID.parse(text); ok {
		return id, nil
	}
	return "", errors.New("is not " + channelID.help)
}

// ParseUser reads an account's id as people type or paste it.
func ParseUser(text string) (record.UserID, bool) { return userID.parse(text) }
