//go:build goolm

package matrixtest

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// Person is an account on one device. Any failure of theirs fails the test.
type Person struct {
	*mautrix.Client
	t        testing.TB
	watching sync.Once

	mu        sync.Mutex // guards the keys, and all below
	keys      *crypto.OlmMachine
	readers   map[id.RoomID]string // the devices that each room's present key went to
	invited   id.RoomID            // the latest direct invitation
	timelines map[id.RoomID][]*event.Event
}

// Person makes an account with the given display name.
func (s *Server) Person(t testing.TB, name string) *Person {
	t.Helper()
	p := s.Device(t, s.register(t, name))
	check(t, p.SetDisplayName(t.Context(), name))
	return p
}

// Device is a user on a new device of theirs.
func (s *Server) Device(t testing.TB, user id.UserID) *Person {
	t.Helper()
	p := &Person{Client: s.Login(t, user), t: t, readers: map[id.RoomID]string{}, timelines: map[id.RoomID][]*event.Event{}}
	p.StateStore = mautrix.NewMemoryStateStore()
	p.keys = crypto.NewOlmMachine(p.Client, &p.Log, crypto.NewMemoryStore(nil), p.StateStore.(crypto.StateStore))
	check(t, p.keys.Load(t.Context()))
	check(t, p.keys.ShareKeys(t.Context(), 0))
	return p
}

// Deactivate closes the person's account.
func (p *Person) Deactivate() {
	p.t.Helper()
	auth := map[string]any{"type": mautrix.AuthTypePassword, "user": p.UserID, "password": Password}
	_, err := p.MakeRequest(p.t.Context(), http.MethodPost, p.BuildClientURL("v3", "account", "deactivate"), map[string]any{"auth": auth}, nil)
	check(p.t, err)
}

// watch keeps the person's timelines up to date until the test ends.
func (p *Person) watch() {
	ctx, done := p.t.Context(), make(chan struct{})
	p.t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for since := ""; ctx.Err() == nil; {
			batch, err := p.SyncRequest(ctx, 30_000, since, `{"room":{"timeline":{"limit":1000}}}`, false, event.PresenceOffline)
			if err != nil {
				time.Sleep(50 * time.Millisecond) // the server is restarting
				continue
			}
			p.take(ctx, batch, since)
			since = batch.NextBatch
		}
	}()
}

func (p *Person) take(ctx context.Context, batch *mautrix.RespSync, since string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keys.ProcessSyncResponse(ctx, batch, since)
	for room, invite := range batch.Rooms.Invite {
		if slices.ContainsFunc(invite.State.Events, func(e *event.Event) bool { return e.Content.Raw["is_direct"] == true }) {
			p.invited = room
		}
	}
	for room, news := range batch.Rooms.Join {
		for _, e := range news.Timeline.Events {
			if !slices.ContainsFunc(p.timelines[room], func(old *event.Event) bool { return old.ID == e.ID }) {
				e.RoomID = room
				_ = e.Content.ParseRaw(e.Type) // a client shows nothing for a type that it does not know
				p.timelines[room] = append(p.timelines[room], e)
			}
		}
	}
	for _, timeline := range p.timelines { // a key may come after its message
		for i, e := range timeline {
			if e.Type != event.EventEncrypted {
				continue
			}
			if plain, err := p.keys.DecryptMegolmEvent(ctx, e); err == nil {
				timeline[i] = plain
			}
		}
	}
}

// encrypt encrypts for the devices that the room's members have at this moment, but for those of one user.
func (p *Person) encrypt(room id.RoomID, content any, except id.UserID) *event.EncryptedEventContent {
	p.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx := p.t.Context()
	_, err := p.State(ctx, room)
	check(p.t, err)
	members, err := p.StateStore.GetRoomJoinedOrInvitedMembers(ctx, room)
	check(p.t, err)
	members = slices.DeleteFunc(members, func(user id.UserID) bool { return user == except })
	devices, err := p.keys.FetchKeys(ctx, members, true)
	check(p.t, err)
	readers := map[id.UserID][]id.DeviceID{}
	for user, theirs := range devices {
		readers[user] = slices.Sorted(maps.Keys(theirs))
	}
	if now := fmt.Sprint(readers); now != p.readers[room] {
		p.readers[room] = now
		check(p.t, p.keys.CryptoStore.RemoveOutboundGroupSession(ctx, room))
	}
	check(p.t, p.keys.ShareGroupSession(ctx, room, members))
	encrypted, err := p.keys.EncryptMegolmEvent(ctx, room, event.EventMessage, content)
	check(p.t, err)
	return encrypted
}

// Devices maps each device of a user that can encrypt to whether that user has cross-signed it.
func (p *Person) Devices(user id.UserID) map[id.DeviceID]bool {
	p.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	devices, err := p.keys.FetchKeys(p.t.Context(), []id.UserID{user}, true)
	check(p.t, err)
	signed := map[id.DeviceID]bool{}
	for name, device := range devices[user] {
		trust, err := p.keys.ResolveTrustContext(p.t.Context(), device)
		check(p.t, err)
		signed[name] = trust >= id.TrustStateCrossSignedTOFU
	}
	return signed
}
