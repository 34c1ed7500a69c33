package storage

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/reprise/reprise/storage/record"
)

func TestOutputsGoInBatchesAndDefinitionsStay(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		s, ctx, later := open(), t.Context(), time.Now().AddDate(0, 0, 3)
		definition := []byte(`{"name":"shell"}`)
		var digests []record.Digest
		check(s.Administer(ctx, "", func(tx *Tx) error {
			for i := range 2*pruneBatch + 2 {
				digests = append(digests, must(tx.AddOutput(record.Output{Fields: fmt.Append(nil, i), Excerpt: "x"})))
			}
			return errors.Join(tx.AddDefinition(definition), tx.KeepOutput(digests[0], later))
		}))
		if early, n := must(s.RemoveOutputs(ctx, time.Now())), must(s.RemoveOutputs(ctx, later)); early != 0 || n != len(digests)-1 {
			t.Errorf("removed %d early, and then %d of %d", early, n, len(digests))
		}
		must(s.Output(ctx, record.DigestOf(definition)))
		if kept, gone := must(s.Excerpt(ctx, digests[0])), must(s.Excerpt(ctx, digests[1])); kept != "x" || gone != record.OutputRemoved {
			t.Errorf("the kept one reads %q, and the removed one %q", kept, gone)
		}
	})
}

func TestOldMessagesGoOnlyFromAConversationAtRest(t *testing.T) {
	each(t, func(t *testing.T, open func() *Store) {
		s, ctx, cutoff := open(), t.Context(), time.Now().Add(time.Hour)
		resting, waiting, held := hold(t, s, arrival("1", "a")), hold(t, s, arrival("2", "b")), hold(t, s, arrival("3", "c"))
		for _, l := range []*Lease{resting, waiting, held} {
			check(l.Write(ctx, func(tx *Tx) error {
				for range pruneBatch + 1 {
					check(tx.Say("", record.Message{Text: "old"}))
				}
				if l == waiting {
					check(tx.AddTask(&record.Task{Queued: &record.Message{}}))
				}
				return errors.Join(tx.Say("", record.Message{Text: "new", At: cutoff}), routeOne(tx))
			}))
		}
		must(resting.Release(ctx))
		must(waiting.Release(ctx))
		n, c := must(s.RemoveMessages(ctx, cutoff)), must(s.ConversationAt(ctx, "slack:C1", "1"))
		if left := must(s.Messages(ctx, c.ID, "", 0)); n != pruneBatch+1 || c.Removed != n || len(left) != 1 || left[0].Text != "new" {
			t.Errorf("removed %d, noted %d, and left %v", n, c.Removed, left)
		}
		if again := must(s.Receive(ctx, "slack", "", []Arrival{arrival("1", "a")})); len(again) > 0 {
			t.Error("an old event was taken for a new one")
		}
	})
}
