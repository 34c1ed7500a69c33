//go:build goolm

package e2e

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/internal/matrixtest"
)

func TestMatrix(t *testing.T) {
	converse(t, "testdata", func(t testing.TB) stage { return newMatrix(t, matrixtest.Shared(t), false) }, false)
}

func TestMatrixEncrypted(t *testing.T) {
	converse(t, "testdata", func(t testing.TB) stage { return newMatrix(t, matrixtest.Shared(t), true) }, true)
}

const connected = "Connected to Matrix"

type post = matrixtest.Post

// matrix is one thread of a room.
type matrix struct {
	t       testing.TB
	server  *matrixtest.Server
	proxy   *matrixtest.Proxy
	user    id.UserID // the bot
	people  map[string]*matrixtest.Person
	room    *matrixtest.Room
	private map[string][]*matrixtest.Room
	root    id.EventID
	pressed []string // by whom and on which message, since a card keeps its buttons until it is next edited
	log     *console // of the bot's latest start
}

func newMatrix(t testing.TB, server *matrixtest.Server, encrypted bool) *matrix {
	alice, bob, carol := server.Person(t, "alice"), server.Person(t, "bob"), server.Person(t, "carol")
	dave := server.Person(t, "alice") // a namesake of the admin
	m := &matrix{
		t: t, server: server, proxy: server.Proxy(t), room: alice.Room(encrypted, bob, carol, dave),
		private: map[string][]*matrixtest.Room{},
		people:  map[string]*matrixtest.Person{"alice": alice, "bob": bob, "carol": carol, "dave": dave},
	}
	m.user = m.proxy.User
	t.Cleanup(func() { m.checkWire(encrypted) })
	return m
}

// checkWire checks what must hold for all that the bot sends.
func (m *matrix) checkWire(encrypted bool) {
	for _, sent := range m.proxy.Events() {
		if encrypted && sent.Type != event.EventEncrypted.Type && sent.Type != event.EventReaction.Type && sent.Type != "redact" {
			m.t.Errorf("sent in clear to an encrypted room: %s %s", sent.Type, sent.Body)
		}
		if sent.Refused == http.StatusRequestEntityTooLarge {
			m.t.Errorf("sent an event of %d bytes", len(sent.Body))
		}
	}
	for _, content := range m.contents() {
		if content.Mentions == nil || content.Mentions.Room {
			m.t.Errorf("this could ping the room: %+v", content)
		}
	}
}

// contents lists every version of every message of the bot, and the fallback of each edit.
func (m *matrix) contents() (all []*event.MessageEventContent) {
	for _, e := range m.room.Events() {
		if content, ok := e.Content.Parsed.(*event.MessageEventContent); ok && e.Sender == m.user {
			if all = append(all, content); content.NewContent != nil {
				all = append(all, content.NewContent)
			}
		}
	}
	return all
}

func (m *matrix) env() []string {
	env := append(m.proxy.Env(), "MATRIX_EVENTS_PER_SECOND=100", "CHANNEL="+m.room.ID.String())
	for name, person := range m.people {
		env = append(env, strings.ToUpper(name)+"="+person.UserID.String())
	}
	return env
}

func (m *matrix) start(_ context.Context, bot *exec.Cmd) error {
	m.log = &console{}
	bot.Args, bot.Stderr = append(bot.Args, "serve"), io.MultiWriter(bot.Stderr, m.log)
	if err := bot.Start(); err != nil {
		return err
	}
	ready := false
	defer func() {
		if !ready { // a wait has ended the test before the caller could take the process
			(&play{bot: bot}).kill()
		}
	}()
	m.waitLog(connected, 1)
	if m.room.Membership(m.user) == "" {
		m.bring(m.room)
	}
	ready = true
	return nil
}

// bring has the admin invite the bot, and waits for it.
func (m *matrix) bring(room *matrixtest.Room) {
	m.t.Helper()
	room.Invite(m.people["alice"], m.user)
	room.WaitMembership(m.user, event.MembershipJoin)
}

func (m *matrix) waitLog(text string, times int) {
	m.t.Helper()
	matrixtest.Await(m.t, func() bool { return strings.Count(m.log.screen(), text) >= times }, func() string { return "the bot did not log " + text })
}

func (m *matrix) say(who, text string, addressed bool) {
	p := post{Text: text, Thread: m.root}
	if addressed {
		p.To = m.user
	}
	if sent := m.room.Say(m.people[who], p); m.root == "" {
		m.root = sent
	}
}

// press reacts where the card offers that. Since a person can react only once, further presses are typed.
func (m *matrix) press(who, label string, times int) error {
	line := regexp.MustCompile(`(?m)^(?:(\d?[^\w\s]+) )?` + label + `: (!.*)$`)
	for _, card := range slices.Backward(m.room.Messages(m.user)) {
		button, key := line.FindStringSubmatch(card.Body), who+label+card.ID.String()
		if button == nil || slices.Contains(m.pressed, key) {
			continue
		}
		m.pressed = append(m.pressed, key)
		if button[1] != "" {
			m.room.React(m.people[who], card.ID, button[1])
			times--
		}
		for range times {
			m.say(who, button[2], false)
		}
		return nil
	}
	return errors.New("no such button")
}

func (m *matrix) screen() string {
	var screen strings.Builder
	for _, message := range m.room.Messages(m.user) {
		screen.WriteString(message.Body + "\n\n")
	}
	return screen.String()
}

func (m *matrix) upload(who, text, name string, data []byte) {
	m.room.Say(m.people[who], post{Text: text, To: m.user, Thread: m.root, FileName: name, File: data})
}

func (m *matrix) file(suffix string) []byte {
	for _, message := range slices.Backward(m.room.Messages(m.user)) {
		if message.FileName != "" && strings.HasSuffix(message.FileName, suffix) {
			return m.room.Download(message)
		}
	}
	return nil
}

// confide also waits for the value to be redacted.
func (m *matrix) confide(who, value string) error {
	if room := m.people[who].Accept(); room != nil { // a crash while one is made leaves it empty, and another follows
		m.private[who] = append(m.private[who], room)
	}
	for _, room := range m.private[who] {
		if m.confideIn(room, who, value) == nil {
			return nil
		}
	}
	return errors.New("not asked")
}

func (m *matrix) confideIn(room *matrixtest.Room, who, value string) error {
	for _, card := range room.Messages(m.user) {
		if strings.Contains(card.Body, "Send the value") && !slices.Contains(m.pressed, card.ID.String()) {
			m.pressed = append(m.pressed, card.ID.String())
			sent := room.Say(m.people[who], post{Text: value})
			matrixtest.Await(m.t, func() bool {
				return slices.ContainsFunc(room.Events(), func(e *event.Event) bool { return e.Redacts == sent || e.Content.Raw["redacts"] == sent.String() })
			}, room.Transcript)
			return nil
		}
	}
	return errors.New("not asked")
}
