//go:build goolm

package matrixtest

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
)

func TestPeopleReadEachOtherAcrossARestart(t *testing.T) {
	s := New(t)
	alice, bob := s.Person(t, "alice"), s.Person(t, "bob")
	for _, encrypted := range []bool{false, true} {
		room := alice.Room(encrypted, bob)
		root := room.Say(alice, Post{Text: "root"})
		reply := room.Say(bob, Post{Text: "draft", Thread: root})
		room.React(alice, reply, "✅")
		room.WaitText(bob.UserID, "draft")
		room.Say(bob, Post{Text: "final", Edits: reply})
		if m := room.WaitText(bob.UserID, "final"); m.ID != reply || m.Thread != root || m.Edits != 1 || !slices.Equal(m.Reactions[alice.UserID], []string{"✅"}) {
			t.Errorf("%+v", m)
		}
		s.Stop()
		s.Start(t)
		room.Say(bob, Post{FileName: "a.txt", File: []byte("content")})
		if m := room.WaitText(bob.UserID, "a.txt"); string(room.Download(m)) != "content" || (m.File != nil) != encrypted {
			t.Errorf("%+v", m)
		}
	}
}

func TestAWithheldKeyHidesOneMessage(t *testing.T) {
	s := Shared(t)
	alice, bob := s.Person(t, "alice"), s.Person(t, "bob")
	room := alice.Room(true, bob)
	room.Say(bob, Post{Text: "before"})
	room.Say(bob, Post{Text: "hidden", Withheld: alice.UserID})
	room.Say(bob, Post{Text: "after"})
	room.WaitText(bob.UserID, "after")
	if list := room.Messages(); list[0].Body != "before" || list[1].Body != Unreadable {
		t.Error(room.Transcript())
	}
}

func TestProxyLimitsAndSpoils(t *testing.T) {
	s := Shared(t)
	proxy, alice := s.Proxy(t), s.Person(t, "alice")
	room, bot := alice.DM(false, proxy.User), s.Login(t, proxy.User)
	bot.HomeserverURL.Host = strings.TrimPrefix(proxy.url, "http://")
	_, err := bot.JoinRoomByID(t.Context(), room.ID)
	check(t, err)
	room.WaitMembership(proxy.User, event.MembershipJoin)
	send := func(text string) error { _, err := bot.SendText(t.Context(), room.ID, text); return err }

	proxy.Limit(0.001, 3)
	proxy.Inject("/send/", Dropped, Lost)
	if err := send(strings.Repeat("x", maxEvent)); !errors.Is(err, mautrix.MTooLarge) {
		t.Errorf("a large event: %v", err)
	}
	if send("dropped") == nil || send("lost") == nil {
		t.Error("a fault went unnoticed")
	}
	check(t, send("sent"))
	if err := send("over"); !errors.Is(err, mautrix.MLimitExceeded) {
		t.Errorf("an event over the rate: %v", err)
	}
	room.WaitText(proxy.User, "sent")
	if list := room.Messages(); len(list) != 2 || list[0].Body != "lost" || len(proxy.Events()) != 5 {
		t.Error(room.Transcript())
	}
}
