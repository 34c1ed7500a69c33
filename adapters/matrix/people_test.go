package matrix

import (
	"cmp"
	"log/slog"
	"testing"

	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/internal/ttl"
	"github.com/reprise/reprise/storage"
)

// A schedule asks these before each run, and must not wait for the homeserver to come back.
func TestInAnOutageMembersAreAsLastHeard(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, url string) {
		ctx := t.Context()
		store, err := storage.Open(ctx, storage.Config{Dir: t.TempDir(), URL: url, Log: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatal(err)
		}
		defer store.Close()
		db, dialect, err := store.Lend()
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		if err := Migrate(ctx, db, dialect); err != nil {
			t.Fatal(err)
		}
		for _, row := range [][]any{{testRoom, testBot, "join"}, {testRoom, "@ann:x.org", "join"}, {testRoom, "@eve:x.org", "leave"}, {"!other:x.org", testBot, "join"}} {
			if _, err := db.ExecContext(ctx, `INSERT INTO mx_user_profile (room_id, user_id, membership) VALUES ($1, $2, $3)`, row...); err != nil {
				t.Fatal(err)
			}
		}
		a := &Adapter{config: Config{DB: db}, memory: &memory{now: account{User: testBot}}, active: ttl.New[id.UserID, struct{}](recall)}
		for name, want := range map[string]bool{"@ann:x.org": true, "@eve:x.org": false} {
			user := chat.Matrix.User(name)
			person, first := a.Person(ctx, user)
			here, second := a.InChannel(ctx, user, chat.Matrix.Channel(testRoom.String()))
			there, third := a.InChannel(ctx, user, chat.Matrix.Channel("!other:x.org"))
			if err := cmp.Or(first, second, third); err != nil || person.Active != want || here != want || there {
				t.Errorf("%s: active %t, in their room %t, in another %t, %v", name, person.Active, here, there, err)
			}
		}
	})
}
