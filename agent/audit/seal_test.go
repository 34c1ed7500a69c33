package audit

import (
	"context"
	"io"
	"os"
	"sync"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/reprise/reprise/storage"
)

func TestReplicasSealEachEntryOnce(t *testing.T) {
	each(t, func(t *testing.T, r rig) {
		replicas := []rig{r, r.process(), r.process()}
		var group sync.WaitGroup
		for i := range 30 {
			group.Go(func() {
				replica := replicas[i%len(replicas)]
				replica.fill(i)
				replica.seal()
				must(replica.Verify(t.Context(), Trust{}))
			})
		}
		group.Wait()
		r.fill(2 * sealBatch)
		const want = 29*30/2 + 2*sealBatch
		if head, v := r.seal(), must(r.Verify(t.Context(), Trust{})); head.Size != want || v.Signed != want || v.Unsigned != 0 {
			t.Errorf("head of %d, verdict %+v; want %d signed", head.Size, v, want)
		}
	})
}

func TestRunSignsWithoutBeingAsked(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	if check(r.sealIfDue(t.Context())); !r.dir.lacks(keyFile) {
		t.Error("an idle process made a key")
	}
	r.fill(3)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var group sync.WaitGroup
	group.Go(func() { check(r.Run(ctx)) })
	defer group.Wait()
	defer stop()
	for tick := time.Tick(10 * time.Millisecond); r.last.Load().Size < 3; <-tick {
		check(ctx.Err())
	}
	if head := must(r.dir.head(r.key(), Head{})); head.Size != 3 {
		t.Errorf("the file's head covers %d entries", head.Size)
	}
}

func TestTheRootIsThatOfRFC6962(t *testing.T) {
	var root func([][]byte) tlog.Hash
	root = func(leaves [][]byte) tlog.Hash {
		if len(leaves) == 1 {
			return tlog.RecordHash(leaves[0])
		}
		half := 1
		for half*2 < len(leaves) {
			half *= 2
		}
		return tlog.NodeHash(root(leaves[:half]), root(leaves[half:]))
	}
	var edge tree
	var leaves [][]byte
	for i := range byte(130) {
		leaves = append(leaves, []byte{i})
		if edge.add(leaves[i]); edge.root() != root(leaves) {
			t.Fatalf("the roots of %d leaves differ", len(leaves))
		}
	}
}

func TestTamperingIsFoundAndNotSigned(t *testing.T) {
	for name, c := range map[string]struct{ statement, where string }{
		"edited row":     {`UPDATE audit SET body = replace(body, 'UBOB', 'UROB') WHERE position = 7`, "entry 7 (id"},
		"edited hashes":  {`UPDATE audit SET hashes = '' WHERE position = 7`, "entry 7 (id"},
		"edited channel": {`UPDATE audit SET channel = 'slack:C2' WHERE position = 7`, "columns of entry 7"},
		"edited time":    {`UPDATE audit SET at = at + 1 WHERE position = 7`, "columns of entry 7"},
		"edited marks":   {`UPDATE audit SET marks = 0 WHERE position = 7`, "columns of entry 7"},
		"deleted row":    {`DELETE FROM audit WHERE position = 7`, "entry 7 is missing"},
		"deleted start":  {`DELETE FROM audit WHERE position < 3`, "entries 0 to 2 are missing"},
		"deleted last":   {`DELETE FROM audit WHERE position = 19`, "ends at entry 18, but was signed up to entry 19"},
		"emptied table":  {`DELETE FROM audit`, "it is empty, but entries 0 to 19 were signed"},
		"moved row":      {`UPDATE audit SET position = -1 WHERE position = 7`, "added at position -1"},
		"added row":      {`INSERT INTO audit SELECT 20, id, at, channel, subject, marks, hashes, body FROM audit WHERE position = 1`, "entry 20 (id"},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, r rig) {
				r.fill(20)
				head := r.seal()
				must(r.Verify(t.Context(), Trust{}))
				r.sql(c.statement)
				r.fill(30)
				for _, process := range []rig{r, r.process()} {
					failsWith(t, errOf(process.Seal(t.Context())), c.where)
					failsWith(t, errOf(process.Verify(t.Context(), Trust{})), c.where)
				}
				if r.file(headFile) != head.String() {
					t.Error("the head was replaced")
				}
			})
		})
	}
}

func TestAnOldEditIsNeverCoveredByANewHead(t *testing.T) {
	each(t, func(t *testing.T, r rig) {
		r.fill(2 * reread)
		r.seal()
		row := must(r.store.AuditRows(t.Context(), storage.AuditQuery{Span: storage.AuditSpan{From: 4, To: 5}, Limit: 1}))[0]
		edited := string(row.Body) + " "
		hash := tlog.RecordHash([]byte(edited))
		r.sql(`UPDATE audit SET body = $1, hashes = $2 WHERE position = 4`, edited, hash[:])
		r.fill(1)
		r.seal()
		failsWith(t, errOf(r.Verify(t.Context(), Trust{})), "one of entries 4 to 5 has been changed")
		failsWith(t, r.WriteBundle(t.Context(), io.Discard, Filter{Tool: "other"}), "entries 4 to 5")

		r.sql(`UPDATE audit SET body = $1, hashes = $2 WHERE position = 4`, string(row.Body), row.Hashes)
		if v := must(r.Verify(t.Context(), Trust{})); v.Signed != 2*reread+1 {
			t.Errorf("with the row put back, %d entries are signed", v.Signed)
		}
	})
}

func TestALogRebuiltWithItsHashesFails(t *testing.T) {
	each(t, func(t *testing.T, r rig) {
		r.fill(2 * reread)
		r.seal()
		r.sql(`DELETE FROM audit`)
		r.fill(2*reread + 1)
		must(r.place(t.Context(), &tree{}))
		failsWith(t, errOf(r.Seal(t.Context())), "do not lead to the signed root")
		failsWith(t, errOf(r.Verify(t.Context(), Trust{})), "do not lead to the signed root")
	})
}

func TestACrashBeforeTheHeadIsSavedHeals(t *testing.T) {
	each(t, func(t *testing.T, r rig) {
		for _, size := range []int64{5, 10} {
			before := r.seal()
			r.fill(5)
			must(r.place(t.Context(), must(r.resume(t.Context(), before, reread))))
			if v := must(r.Verify(t.Context(), Trust{})); v.Unsigned != 5 {
				t.Errorf("after the crash, %d entries are unsigned", v.Unsigned)
			}
			check(r.process().sealIfDue(t.Context()))
			if v := must(r.Verify(t.Context(), Trust{})); v.Signed != size {
				t.Errorf("%d entries are signed, want %d", v.Signed, size)
			}
		}
	})
}

func TestACrashWhileMakingTheKeyHeals(t *testing.T) {
	r := newRig(t, "")
	key := must(r.PublicKey())
	for _, headless := range []bool{false, true} {
		check(os.Rename(r.dir.path(keyFile), r.dir.path(newKeyFile)))
		if headless {
			check(os.Remove(r.dir.path(headFile)))
		}
		if again := r.process(); again.seal().Size != 0 || must(again.PublicKey()) != key {
			t.Error("the key changed")
		}
	}
	if mode := must(os.Stat(r.dir.path(keyFile))).Mode(); mode != 0o600 {
		t.Errorf("the key's mode is %v", mode)
	}
}

func TestALostFileIsNotReplaced(t *testing.T) {
	for _, c := range []struct {
		lost    []string
		emptied bool
		want    string
	}{
		{[]string{headFile}, false, "head is lost"},
		{[]string{headFile}, true, "head is lost"},
		{[]string{keyFile}, false, "key is lost"},
		{[]string{keyFile}, true, "key is lost"},
		{[]string{keyFile, headFile}, false, "key is lost"},
	} {
		r := newRig(t, "")
		r.fill(3)
		r.seal()
		for _, name := range c.lost {
			check(os.Remove(r.dir.path(name)))
		}
		if c.emptied {
			r.sql(`DELETE FROM audit`)
		}
		r = r.process()
		failsWith(t, errOf(r.Seal(t.Context())), c.want)
		failsWith(t, errOf(r.Verify(t.Context(), Trust{})), c.want)
		if !r.dir.lacks(c.lost[0]) {
			t.Errorf("%s was made again", c.lost[0])
		}
	}
}

func TestACopiedHeadShowsARollback(t *testing.T) {
	each(t, func(t *testing.T, r rig) {
		r.fill(5)
		old := r.seal()
		r.fill(5)
		trust := Trust{Key: new(r.key()), Head: new("Today's head:\r\n```" + r.seal().String() + "```")}
		must(r.Verify(t.Context(), trust))

		r.sql(`DELETE FROM audit WHERE position >= 5`)
		check(r.dir.write(headFile, old.String()))
		failsWith(t, errOf(r.Seal(t.Context())), "ends at entry 4")
		r = r.process()
		failsWith(t, errOf(r.Verify(t.Context(), trust)), "ends at entry 4")
		r.fill(9)
		r.seal()
		failsWith(t, errOf(r.Verify(t.Context(), trust)), "entries 0 to 9 do not lead to the signed root")
		failsWith(t, errOf(r.Verify(t.Context(), Trust{Key: new(newRig(t, "").key())})), "not signed by the key")
	})
}

// These are the steps in docs/audit.md.
func TestStartingAgainKeepsTheEntries(t *testing.T) {
	each(t, func(t *testing.T, r rig) {
		r.fill(5)
		r.seal()
		old := r.key()
		check(os.Remove(r.dir.path(keyFile)))
		check(os.Remove(r.dir.path(headFile)))
		r.sql(`INSERT INTO audit_pending SELECT id, body FROM audit; DELETE FROM audit;`)
		if r = r.process(); r.seal().Size != 5 || r.key().text == old.text {
			t.Error("want the five entries under a new key")
		}
	})
}

func TestAQuickSealStillExtendsOnlyTheSignedTree(t *testing.T) {
	each(t, func(t *testing.T, r rig) {
		r.fill(5)
		check(r.sealIfDue(t.Context()))
		r.fill(3)
		check(r.sealIfDue(t.Context()))
		if v := must(r.Verify(t.Context(), Trust{})); v.Signed != 8 {
			t.Errorf("%d entries are signed, want 8", v.Signed)
		}
		r.sql(`DELETE FROM audit`)
		r.fill(9)
		must(r.place(t.Context(), &tree{}))
		failsWith(t, r.sealIfDue(t.Context()), "do not lead to the signed root")
	})
}
