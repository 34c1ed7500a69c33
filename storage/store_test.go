package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage/record"
)

// each runs a test on both databases. Every store that open returns is another process on the same one.
func each(t *testing.T, test func(t *testing.T, open func() *Store)) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, url string) {
		dir := t.TempDir()
		test(t, func() *Store {
			s := must(Open(t.Context(), Config{Dir: dir, URL: url, Log: slog.New(slog.DiscardHandler)}))
			t.Cleanup(func() { _ = s.Close() })
			return s
		})
	})
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func arrival(thread record.MessageID, key string) Arrival {
	return Arrival{To: record.Conversation{Channel: "slack:C1", Thread: thread, Home: "slack"}, Key: key, Body: fmt.Appendf(nil, "%q", key)}
}

func hold(t *testing.T, s *Store, a Arrival) *Lease {
	receipts := must(s.Receive(t.Context(), "slack", "", []Arrival{a}))
	return must(s.Lease(t.Context(), receipts[0].Conversation, func(Changes) {}))
}

func routeOne(tx *Tx) error {
	tx.Edit().Routed++
	return nil
}

func servesAll(record.Conversation) bool { return true }

func TestReceiveStoresEachEventOnceAndInOrder(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		s, ctx := open(), t.Context()
		stray := arrival("elsewhere", "x")
		stray.Overheard = true
		receipts := must(s.Receive(ctx, "slack", "42", []Arrival{arrival("t", "a"), arrival("t", "a"), stray, arrival("t", "b")}))
		if len(receipts) != 2 || !receipts[0].Rested || receipts[1].Rested {
			t.Fatalf("receipts = %v, want one that found it at rest and one that did not", receipts)
		}
		items, _, err := must(s.Lease(ctx, receipts[0].Conversation, nil)).Unread(ctx)
		if got := fmt.Sprintf("%s", items); err != nil || got != `["a" "b"]` {
			t.Errorf("inbox = %s, %v", got, err)
		}
		if _, err := s.ConversationAt(ctx, "slack:C1", "elsewhere"); !errors.Is(err, ErrNotFound) {
			t.Errorf("an overheard message started a conversation: %v", err)
		}
		if cursor := must(s.Cursor(ctx, "slack")); cursor != "42" {
			t.Errorf("cursor = %q", cursor)
		}
	})
}

func TestTwoProcessesReceiveTheSameEvents(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		stores := []*Store{open(), open()}
		var group sync.WaitGroup
		for i := range 40 {
			group.Go(func() { must(stores[i%2].Receive(t.Context(), "slack", "", []Arrival{arrival("t", fmt.Sprint(i/2))})) })
		}
		group.Wait()
		id := must(stores[0].ConversationAt(t.Context(), "slack:C1", "t")).ID
		var counts []int
		for _, s := range stores {
			if lease, err := s.Lease(t.Context(), id, nil); err == nil {
				items, _, _ := lease.Unread(t.Context())
				counts = append(counts, len(items))
			}
		}
		if fmt.Sprint(counts) != "[20]" {
			t.Errorf("holders' inboxes = %v, want one holder with 20 items", counts)
		}
	})
}

func TestLeaseIsKeptWhileTheInboxHoldsMore(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		lease := hold(t, open(), arrival("t", "a"))
		if must(lease.Release(t.Context())) {
			t.Fatal("released with an unread item")
		}
		check(lease.Write(t.Context(), routeOne))
		if !must(lease.Release(t.Context())) {
			t.Fatal("not released with nothing to do")
		}
		if err := lease.Write(t.Context(), routeOne); !errors.Is(err, ErrLeaseLost) {
			t.Errorf("write after release: %v", err)
		}
	})
}

func TestTakeoverFencesOffTheOldHolder(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		frozen, other, ctx := open(), open(), t.Context()
		lease := hold(t, frozen, arrival("t", "a"))
		if held := must(other.Sweep(ctx, time.Now(), servesAll)); len(held) != 0 {
			t.Fatal("took a conversation from a live process")
		}
		later := time.Now().Add(2 * leaseTerm)
		if held := must(other.Sweep(ctx, later, func(record.Conversation) bool { return false })); len(held) != 0 {
			t.Fatal("took a conversation that it does not serve")
		}
		if held := must(other.Sweep(ctx, later, servesAll)); len(held) != 1 {
			t.Fatal("did not take over after the term")
		}
		if err := lease.Write(ctx, routeOne); !errors.Is(err, ErrLeaseLost) {
			t.Errorf("the old holder's write: %v", err)
		}
	})
}

func TestAWokenProcessLearnsThatItsLeaseIsLost(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		lease, long := hold(t, open(), arrival("t", "a")), time.Now().Add(-2*leaseTerm)
		lease.checked.Store(&long)
		check(lease.Confirm(t.Context()))
		must(open().Sweep(t.Context(), time.Now().Add(2*leaseTerm), servesAll))
		if lease.checked.Store(&long); !errors.Is(lease.Confirm(t.Context()), ErrLeaseLost) {
			t.Error("it would go on posting")
		}
	})
}

func TestOutageCostsNobodyTheirLeases(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		hold(t, open(), arrival("t", "a"))
		first, back := open(), time.Now().Add(time.Minute)
		down, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := first.Sweep(down, back.Add(-time.Second), servesAll); err == nil {
			t.Fatal("the sweep did not fail")
		}
		if held := must(first.Sweep(t.Context(), back, servesAll)); len(held) != 0 {
			t.Error("the first process back took the work of one that had no chance to renew")
		}
		if held := must(first.Sweep(t.Context(), back.Add(leaseTerm), servesAll)); len(held) != 1 {
			t.Error("one that never came back kept its work")
		}
	})
}

func TestPausedProcessKeepsItsFleetingConversation(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		a := arrival("t", "a")
		a.To.Fleeting = true
		hold(t, open(), a)
		if held := must(open().Sweep(t.Context(), time.Now().Add(2*leaseTerm), servesAll)); len(held) != 0 {
			t.Errorf("held = %v", held)
		}
	})
}

func TestDeadNeighbourIsTakenOverAtOnce(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		dead := open()
		hold(t, dead, arrival("t", "a"))
		check(dead.node.lock.Unlock()) // as the kernel does on kill -9
		if held := must(open().Sweep(t.Context(), time.Now(), servesAll)); len(held) != 1 {
			t.Errorf("held = %v", held)
		}
	})
}

func TestFailedWriteUndoesOnlyItself(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		s := open()
		var group sync.WaitGroup
		for i := range 40 {
			lease := hold(t, s, arrival(record.MessageID(fmt.Sprint(i)), fmt.Sprint(i)))
			group.Go(func() {
				_ = lease.Write(t.Context(), func(tx *Tx) error {
					check(tx.AddTask(&record.Task{}))
					return map[bool]error{true: ErrStale}[i%2 == 0]
				})
			})
		}
		group.Wait()
		if log := must(s.AuditLog(t.Context())); len(log) != 20 {
			t.Errorf("%d audit entries, want one for each of the 20 writes that held", len(log))
		}
	})
}

func TestMoveIsCheckedAuditedAndShown(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		s, ctx := open(), t.Context()
		lease := hold(t, s, arrival("t", "a"))
		task := record.Task{Kind: record.Turn, Actor: "slack:U1"}
		call := record.Call{Tool: "shell", Args: json.RawMessage(`{"n":12345678901234567890.10,"s":"\u0000"}`)}
		check(lease.Write(ctx, func(tx *Tx) error { return errors.Join(tx.AddTask(&task), tx.AddCall(task, &call)) }))
		move := func(c record.Call, to record.State) error {
			return lease.Write(ctx, func(tx *Tx) error { return tx.MoveCall(task, &c, to) })
		}
		if move(call, record.Done) == nil {
			t.Error("a call was done without having run")
		}
		check(move(call, record.Running))
		if err := move(call, record.Running); !errors.Is(err, ErrStale) {
			t.Errorf("second claim: %v", err)
		}

		log := must(s.AuditLog(ctx))
		if len(log) != 3 || string(log[1].Args) != string(call.Args) || log[2].To != record.Running || log[2].Actor != task.Actor {
			t.Errorf("audit log = %+v", log)
		}
		cards := must(s.Undelivered(ctx, lease.Conversation().ID))
		if len(cards) != 1 || cards[0].Revision != 2 {
			t.Fatalf("cards = %+v, want one at revision 2", cards)
		}
		check(lease.Write(ctx, func(tx *Tx) error { return tx.Posted(cards[0], 2) }))
		if cards := must(s.Undelivered(ctx, lease.Conversation().ID)); len(cards) != 0 {
			t.Errorf("still undelivered: %+v", cards)
		}
	})
}

func TestNoAuditEntryNoAction(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		s, ctx := open(), t.Context()
		lease := hold(t, s, arrival("t", "a"))
		must(s.db.writes().ExecContext(ctx, `DROP TABLE audit_pending`))
		err := lease.Write(ctx, func(tx *Tx) error { return tx.AddTask(&record.Task{}) })
		if tasks := must(s.Tasks(ctx, lease.Conversation().ID)); err == nil || len(tasks) != 0 {
			t.Errorf("tasks = %v, error = %v", tasks, err)
		}
	})
}

func TestPlansAreVersionedPerChannelAndChecked(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		s, ctx := open(), t.Context()
		var versions []int
		check(hold(t, s, arrival("t", "a")).Write(ctx, func(tx *Tx) error {
			for _, normal := range []string{"one", "two", "one"} {
				versions = append(versions, must(tx.AddPlan("p", []byte(normal), "slack:U1")).Version)
			}
			return nil
		}))
		if fmt.Sprint(versions) != "[1 2 1]" {
			t.Errorf("versions = %v", versions)
		}
		digest := record.DigestOf([]byte("two"))
		if _, err := s.Plan(ctx, "slack:C2", digest); !errors.Is(err, ErrNotFound) {
			t.Errorf("from another channel: %v", err)
		}
		must(s.db.writes().ExecContext(ctx, `UPDATE plans SET normal = $1`, []byte("tw0")))
		if _, err := s.Plan(ctx, "slack:C1", digest); !errors.Is(err, ErrAltered) {
			t.Errorf("altered: %v", err)
		}
	})
}

func TestCodeRoutesToItsCheckpointWithinTheChannel(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		s, ctx := open(), t.Context()
		lease := hold(t, s, arrival("t", "a"))
		var c record.Checkpoint
		check(lease.Write(ctx, func(tx *Tx) error { return tx.AddCheckpoint(&c) }))
		near, far := arrival("other", "b"), arrival("other", "c")
		near.Code, far.Code, far.To.Channel = c.Code, c.Code, "slack:C2"
		receipts := must(s.Receive(ctx, "slack", "", []Arrival{near, far}))
		if id := lease.Conversation().ID; receipts[0].Conversation != id || receipts[1].Conversation == id {
			t.Errorf("receipts = %v, checkpoint in %s", receipts, id)
		}
	})
}

func TestTimerWakesARestingConversation(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		s := open()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		lease := hold(t, s, arrival("t", "a"))
		check(lease.Write(ctx, func(tx *Tx) error {
			return errors.Join(routeOne(tx), tx.AddCheckpoint(&record.Checkpoint{Expires: tx.Now().Add(50 * time.Millisecond)}))
		}))
		must(lease.Release(ctx))
		var timers sync.WaitGroup
		defer timers.Wait()
		defer cancel()
		timers.Go(func() { check(s.RunTimers(ctx)) })
		for range time.Tick(20 * time.Millisecond) {
			if len(must(s.Sweep(ctx, time.Now(), servesAll))) == 1 {
				return
			}
		}
	})
}

func TestAnyBytesSurvive(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		s, ctx := open(), t.Context()
		lease := hold(t, s, arrival("t", "a"))
		const odd = "nul \x00 '); DROP TABLE messages; -- 😀"
		var digest record.Digest
		check(lease.Write(ctx, func(tx *Tx) error {
			digest = must(tx.AddOutput(record.Output{Fields: []byte(`{}`), Excerpt: odd}))
			return tx.Say("", record.Message{Text: odd})
		}))
		if text := must(s.Messages(ctx, lease.Conversation().ID, "", 0))[0].Text; text != odd || must(s.Excerpt(ctx, digest)) != odd {
			t.Errorf("text = %q", text)
		}
	})
}

func TestNewerSchemaIsRefused(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, url string) {
		config := Config{Dir: t.TempDir(), URL: url, Log: slog.New(slog.DiscardHandler)}
		s := must(Open(t.Context(), config))
		must(s.db.writes().ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`))
		check(s.Close())
		if _, err := Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), "newer Reprise") {
			t.Errorf("error = %v", err)
		}
	})
}

func TestBadURLKeepsItsPassword(t *testing.T) {
	_, err := Open(t.Context(), Config{Dir: t.TempDir(), URL: "postgres://u:hunter2@host:port/db"})
	if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "REPRISE_DATABASE_URL") {
		t.Errorf("error = %v", err)
	}
}
