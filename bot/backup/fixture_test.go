package backup

import (
	"bytes"
	"encoding/json"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/adapters/matrix"
	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/replay"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const remake = "extend internal/e2e/testdata/fixture, and add a fixture as docs/backup.md says"

// rowsOf returns the rows of each table of an archive, by column.
func rowsOf(data []byte) map[string][]map[string]any {
	entries, tables := unpack(data), map[string][]map[string]any{}
	var m Manifest
	check(json.Unmarshal(entries[0].data, &m))
	for _, table := range m.Tables {
		for _, e := range entries {
			if path.Dir(e.name) != tablesPart+table.Name {
				continue
			}
			for line := range bytes.Lines(e.data) {
				var values []any
				check(json.Unmarshal(line, &values))
				row := map[string]any{}
				for i, name := range table.Columns {
					row[name] = values[i]
				}
				tables[table.Name] = append(tables[table.Name], row)
			}
		}
	}
	return tables
}

func TestTheLatestFixtureFillsEveryTable(t *testing.T) {
	t.Parallel()
	rows := rowsOf(latest())
	check(newSite(t, "").Store.Snapshot(t.Context(), func(s storage.Snapshot) error {
		for _, table := range s.Tables {
			if len(rows[table.Name]) == 0 && (!matrix.OwnsTable(table.Name) || table.Name == "crypto_account") {
				t.Errorf("it has no row of %s; %s", table.Name, remake)
			}
		}
		return nil
	}))
}

func TestEveryFormatHasAFixture(t *testing.T) {
	t.Parallel()
	covered := map[int]bool{}
	for _, data := range fixtures() {
		var m Manifest
		check(json.Unmarshal(unpack(data)[0].data, &m))
		covered[m.Format] = true
	}
	for n := 1; n <= format; n++ {
		if !covered[n] {
			t.Errorf("no fixture has format %d; add one as docs/backup.md says", n)
		}
	}
}

// A field that is renamed or dropped would lose what is stored under it.
func TestEveryStoredFieldIsStillRead(t *testing.T) {
	t.Parallel()
	types := map[string]any{
		"audit": record.Entry{}, "audit_pending": record.Entry{}, "calls": record.Call{}, "cards": record.Card{},
		"checkpoints": record.Checkpoint{}, "conversations": record.Conversation{}, "grants": record.Grant{},
		"messages": record.Message{}, "schedules": record.Schedule{}, "tasks": record.Task{},
	}
	for _, data := range fixtures() {
		for table, rows := range rowsOf(data) {
			for _, row := range rows {
				body, has := row["body"].(string)
				if !has || table == "inbox" { // a restore drops its items unread
					continue
				}
				if types[table] == nil {
					t.Fatalf("add the record of %s to this test", table)
				}
				decoder := json.NewDecoder(strings.NewReader(body))
				decoder.DisallowUnknownFields()
				if err := decoder.Decode(reflect.New(reflect.TypeOf(types[table])).Interface()); err != nil {
					t.Errorf("%s: %v in %s", table, err, body)
				}
			}
		}
	}
}

func TestEachFixtureOpensOnBothDatabases(t *testing.T) {
	t.Parallel()
	for _, data := range fixtures() {
		testenv.EachDatabase(t, func(t *testing.T, url string) {
			site, rows := newSite(t, url), rowsOf(data)
			check(site.restore(t, data))
			for _, row := range rows["conversations"] {
				readConversation(t, site, record.ConversationID(row["id"].(string)))
			}
			readChannel(t, site, record.ChannelID(rows["schedules"][0]["channel"].(string)))
			safe := must(vault.OpenSafe(t.Context(), site.Store, "", filepath.Join(site.Dir, masterKey)))
			var secrets []byte
			for _, row := range rows["sealed"] {
				secrets = append(secrets, must(safe.Get(t.Context(), row["name"].(string)))...)
			}
			if !bytes.Contains(secrets, []byte("the-fixture-secret")) {
				t.Error("the secret is gone")
			}
			if held := must(site.Store.Sweep(t.Context(), time.Now(), func(record.Conversation) bool { return true })); len(held) > 0 {
				t.Errorf("there is work left in %v", held)
			}
		})
	}
}

func readConversation(t *testing.T, site Site, id record.ConversationID) {
	ctx, r := t.Context(), site.Store.Reader
	if len(must(r.OpenTasks(ctx, id)))+len(must(r.OpenCheckpoints(ctx, id)))+len(must(r.Undelivered(ctx, id))) > 0 {
		t.Errorf("something is still open in %s", id)
	}
	must(r.Notices(ctx, id))
	for _, task := range must(r.Tasks(ctx, id)) {
		c, calls := must(r.ConversationOf(ctx, task.ID)), must(r.Calls(ctx, task.ID, 0))
		artifacts := artifact.Stores{Dir: filepath.Join(site.Dir, "artifacts")}.Of(c.Channel)
		for _, call := range calls {
			if call.Output != "" && record.DigestOf(must(r.Output(ctx, call.Output))) != call.Output {
				t.Errorf("the output of %s has changed", call.Tool)
			}
			if call.Artifact != "" {
				must(artifacts.Read(artifact.Ref(call.Artifact)))
			}
		}
		if task.Run == nil {
			must(r.Messages(ctx, id, task.Scope(), 0))
			continue
		}
		run := must(replay.Records{Rows: r, Channel: c.Channel, Artifacts: artifacts}.Progress(ctx, task))
		for i := range run.Steps {
			must(run.Output(ctx, i))
		}
		if must(r.LockHolder(ctx, task)) != "" {
			t.Errorf("the lock of %s is still held", task.Run.Name)
		}
	}
}

func readChannel(t *testing.T, site Site, channel record.ChannelID) {
	ctx, r := t.Context(), site.Store.Reader
	for _, s := range must(r.Schedules(ctx, channel)) {
		if must(r.Checkpoint(ctx, s.Signature)); s.Paused == "" || !s.Next.IsZero() || s.Running != "" {
			t.Errorf("the %s %s is still on", s.Noun(), s.Title)
		}
	}
	must(r.SavedPlan(ctx, channel, must(r.SavedPlans(ctx, channel))[0].Name))
	if must(r.Defaults(ctx, channel)).Mode == "" || must(r.Cursor(ctx, record.Home(channel.Platform()))) != "" {
		t.Error("want the channel's defaults, and no cursor to catch up from")
	}
	source := must(r.KnowledgeSources(ctx))[0].ID
	check(site.Store.PutDocument(ctx, source, "new.md", "digest", []storage.Passage{{Text: "Omar has the weekday pager."}}))
	if found := must(site.Store.Match(ctx, []storage.SourceID{source}, []string{"pager"}, 5)); len(found) != 2 || len(must(r.Vectors(ctx, source))) == 0 {
		t.Errorf("want the old passage with its vector, and the new one; found %v", found)
	}
}

func TestRowsSurviveTheWayToPostgresAndBack(t *testing.T) {
	t.Parallel()
	first, between, last := newSite(t, ""), newSite(t, testenv.Postgres(t)), newSite(t, "")
	check(first.restore(t, latest()))
	before := first.backUp(t, true)
	check(between.restore(t, before))
	check(last.restore(t, between.backUp(t, true)))
	after := rowsOf(last.backUp(t, true))
	for table, rows := range rowsOf(before) {
		for _, row := range rows {
			// Postgres keeps microseconds, and spells the JSON of Matrix rooms its own way.
			if !matrix.OwnsTable(table) && !slices.ContainsFunc(after[table], func(other map[string]any) bool { return reflect.DeepEqual(row, other) }) {
				t.Errorf("%s has lost the row %v", table, row)
			}
		}
		if len(after[table]) != len(rows) && table != "audit" {
			t.Errorf("%s had %d rows, and has %d", table, len(rows), len(after[table]))
		}
	}
}
