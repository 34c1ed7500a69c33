package matrix

import (
	"encoding/json"
	"fmt"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

const (
	testBot  = id.UserID("@reprise:x.org")
	testRoom = id.RoomID("!r:x.org")
)

// offline is a connection for what needs no homeserver.
func offline() *connection {
	return &connection{Adapter: &Adapter{memory: &memory{}}, client: &mautrix.Client{UserID: testBot, StateStore: mautrix.NewMemoryStateStore()}}
}

// wire reads an event of ann's from its other fields.
func wire(t *testing.T, fields string) (e *event.Event) {
	t.Helper()
	if err := json.Unmarshal([]byte(`{"sender":"@ann:x.org","event_id":"$e",`+fields+`}`), &e); err != nil {
		t.Fatal(err)
	}
	return e
}

func TestWhatAThirdPersonCouldReadIsNoDM(t *testing.T) {
	c := offline()
	for _, user := range []id.UserID{testBot, "@ann:x.org"} {
		if err := c.client.StateStore.SetMembership(t.Context(), testRoom, user, event.MembershipJoin); err != nil {
			t.Fatal(err)
		}
	}
	const said, moved = `"type":"m.room.message","content":{}`,
		`"type":"m.room.member","state_key":"@eve:x.org","content":{"membership":%q},"unsigned":{"prev_content":{"membership":%q}}`
	var timeline mautrix.SyncTimeline
	for _, fields := range []string{said, fmt.Sprintf(moved, "invite", "leave"), said, fmt.Sprintf(moved, "leave", "invite"), said} {
		timeline.Events = append(timeline.Events, wire(t, fields))
	}
	news, err := c.unheard(t.Context(), testRoom, "", timeline)
	if err != nil || len(news) != 3 || !news[0].direct || news[1].direct || !news[2].direct {
		t.Errorf("got %+v, %v", news, err)
	}
}

func TestEncryptionCannotBeTurnedOff(t *testing.T) {
	c := offline()
	if err := c.setEncrypted(t.Context(), testRoom, &event.EncryptionEventContent{}); err != nil {
		t.Fatal(err)
	}
	if encrypted, err := c.client.StateStore.IsEncrypted(t.Context(), testRoom); !encrypted || err != nil {
		t.Errorf("after an event that names no algorithm: %t, %v", encrypted, err)
	}
}
