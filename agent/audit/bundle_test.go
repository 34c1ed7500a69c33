package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

var (
	place = record.Conversation{Channel: "slack:C1"}
	run   = record.Task{ID: "run", Signature: "signature", State: record.Failed}
)

// runBundle is that of a run among other work, some of it under the same signature.
func (r rig) runBundle() []byte {
	var plan record.Plan
	check(r.store.Administer(r.t.Context(), place.Channel, func(tx *storage.Tx) (err error) {
		plan, err = tx.AddPlan("deploy", []byte(`{"name":"deploy","description":"<é>"}`), "slack:UALICE")
		return err
	}))
	for _, e := range []record.Entry{
		{Kind: record.EntryCheckpoint, Checkpoint: "signature", Task: "turn", To: record.Waiting, Plan: plan.Digest, Args: []byte(`{"n": 12345678901234567890123}`)},
		{Kind: record.EntryCheckpoint, Checkpoint: "signature", Task: "turn", From: record.Waiting, To: record.Done, Plan: plan.Digest, By: "slack:UBOB"},
		{Kind: record.EntryTask, Task: "run", Checkpoint: "signature", To: record.Running},
		{Kind: record.EntryTask, Task: "other", Checkpoint: "signature", To: record.Running},
		{Kind: record.EntryCall, Task: "run", Call: "1", Step: "a", To: record.Ready, Args: []byte("\"\xff\u2028<\"")},
		{Kind: record.EntryCall, Task: "sub", Root: "run", Call: "2", To: record.Done},
		{Kind: record.EntryCall, Task: "run", Call: "1", Step: "a", To: record.Failed},
		{Kind: record.EntryTask, Task: "run", Checkpoint: "signature", To: record.Failed},
	} {
		r.fill(2)
		r.write(place.Channel, e)
	}
	var out bytes.Buffer
	check(r.WriteRunBundle(r.t.Context(), &out, place, run))
	return out.Bytes()
}

func TestARunsBundleTellsItsStory(t *testing.T) {
	each(t, func(t *testing.T, r rig) {
		bundle := r.runBundle()
		evidence := must(CheckBundle(bytes.NewReader(bundle), r.key()))
		story := evidence.Run
		got := fmt.Sprintln(json.Valid(bundle), evidence.Entries, story.Name, story.Signature.By, string(story.Inputs), story.State,
			len(story.Calls), story.Calls[0].Step, story.Calls[0].To, story.Calls[1].Subagent)
		if want := `true 7 deploy slack:UBOB {"n":12345678901234567890123} failed 2 a failed true` + "\n"; got != want {
			t.Errorf("got  %swant %s", got, want)
		}
		failsWith(t, errOf(CheckBundle(bytes.NewReader(bundle), newRig(t, "").key())), "not signed by the key")

		// However old the run, rows that were hidden or deleted stop its export.
		r.fill(2 * reread)
		r.seal()
		r.sql(`UPDATE audit SET subject = '' WHERE position = 23`)
		failsWith(t, r.WriteRunBundle(t.Context(), io.Discard, place, run), "lacks entries of run")
		r.sql(`DELETE FROM audit WHERE position = 17`)
		failsWith(t, r.WriteRunBundle(t.Context(), io.Discard, place, run), "entry 17 is missing")
	})
}

func TestEveryChangedByteFails(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	key := r.key()
	for _, bundle := range [][]byte{r.runBundle(), r.bundle(Filter{Outcome: record.Waiting}), r.bundle(Filter{Tool: "none"})} {
		must(CheckBundle(bytes.NewReader(bundle), key))
		for i := range len(bundle) - 1 {
			changed := slices.Clone(bundle)
			changed[i] ^= 1 << (i % 7)
			if _, err := CheckBundle(bytes.NewReader(changed), key); err == nil {
				t.Fatalf("it passed with byte %d changed: %s", i, changed[max(0, i-40):i+1])
			}
		}
	}
}

func TestABundleSaysWhereItFails(t *testing.T) {
	r := newRig(t, "")
	bundle := string(r.runBundle())
	lines := strings.SplitAfter(bundle, "\n")
	without := func(from, to int) string { return strings.Join(slices.Delete(slices.Clone(lines), from, to), "") }
	foreign := strings.SplitAfter(string(r.bundle(Filter{})), "\n")[1]
	for changed, want := range map[string]string{
		without(3, 4): "covers 7 entries, but the bundle holds 6",
		without(7, 8): "covers 7 entries, but the bundle holds 6",
		without(8, 9): "with no signature",
		strings.Replace(bundle, "UBOB", "UROB", 1):           "line 3: entry 5 is not in the signed log",
		strings.Replace(bundle, "deploy", "employ", 1):       "line 1: the plan's digest",
		strings.Replace(bundle, `"run",`, `"other",`, 1):     "line 1: what the bundle says",
		strings.Replace(bundle, lines[4], foreign, 1):        "lines 2 to 8: entries have been swapped",
		strings.Replace(bundle, `{"bundle":`, "{\n", 1):      "without reformatting",
		strings.Replace(bundle, `audit\n24`, `audit\n25`, 1): "line 1: the head is not valid",
		bundle + bundle: "line 10: text has been added",
		"":              "with no signature",
	} {
		failsWith(t, errOf(CheckBundle(strings.NewReader(changed), r.key())), want)
	}
	must(CheckBundle(strings.NewReader("\uFEFF"+strings.ReplaceAll(bundle, "\n", "\r\n")), r.key()))
}

func FuzzCheckBundle(f *testing.F) {
	// Each worker of the fuzzer has a key of its own, so the input is an edit and not a whole bundle.
	r := newRig(f, "")
	bundle, key := r.runBundle(), r.key()
	want := must(json.Marshal(must(CheckBundle(bytes.NewReader(bundle), key))))
	f.Add(uint16(0), uint8(0), []byte{})
	f.Add(uint16(400), uint8(3), []byte(`"position":-1,`))
	f.Fuzz(func(t *testing.T, at uint16, cut uint8, put []byte) {
		from := int(at) % len(bundle)
		changed := slices.Replace(slices.Clone(bundle), from, min(from+int(cut), len(bundle)), put...)
		if got, err := CheckBundle(bytes.NewReader(changed), key); err == nil && !bytes.Equal(must(json.Marshal(got)), want) {
			t.Errorf("it passed with another meaning: %s", changed)
		}
	})
}
