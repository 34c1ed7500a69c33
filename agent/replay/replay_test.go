package replay_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/data"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// stub is a read that does what it is given.
func stub(name record.ToolName, description string, do func()) *tool.Tool {
	spec := tool.Spec{Name: name, Description: description, Effect: record.EffectRead, Schema: []byte(`{"type":"object","properties":{"n":{},"stdout":{},"stderr":{},"truncated":{}}}`)}
	return must(tool.New(spec, func(_ context.Context, call tool.Call) (tool.Outcome, error) {
		do()
		return tool.Outcome{Output: &tool.Output{Fields: call.Args}}, nil
	}))
}

func TestLongWaitIsARowThatOutlastsTheProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ticks []time.Time
		r := newRig(t, stub("tick", "Ticks.", func() { ticks = append(ticks, time.Now()) }))
		p := r.sign("{name: p, steps: [{id: a, tool: tick}, {id: nap, wait: 2h}, {id: b, tool: tick}]}", record.Manner{})()
		r.want(p, record.Waiting, "")

		check(r.store.Close())
		time.Sleep(time.Hour)
		r.open()
		r.do(task.Expire)
		r.want(r.latest(), record.Waiting, "")

		var timer time.Time
		db, _, err := r.store.Lend()
		check(err)
		defer db.Close()
		check(db.QueryRowContext(t.Context(), `SELECT scheduled_at FROM river_job`).Scan(&timer))
		time.Sleep(time.Until(timer))
		r.do(task.Expire)
		if r.want(r.latest(), record.Done, ""); len(ticks) != 2 || ticks[1].Sub(ticks[0]) != 2*time.Hour {
			t.Errorf("the steps ran at %v, want once each and 2h apart", ticks)
		}
	})
}

func TestToolThatChangedSinceSigningStopsTheRunAndIsNamed(t *testing.T) {
	const want = `The definition of probe has changed since it was shown: its description was "Looks." and is "Looks, and more."`
	r := newRig(t, stub("probe", "Looks.", func() {}))
	r.standing.Tools = append(r.standing.Tools, stub("upgrade", "Upgrades.", func() {
		r.standing.Tools = tool.NewCatalog(stub("probe", "Looks, and more.", func() { t.Error("the changed tool ran") }))
	}))
	r.standing.Tools = tool.NewCatalog(r.standing.Tools...)
	p := r.sign("{name: p, steps: [{id: a, tool: upgrade}, {id: b, tool: probe, retry: 2, on_error: continue}]}", record.Manner{})()
	r.want(p, record.Failed, want)
	if err := gate.CheckPins(t.Context(), r.store.Reader, r.standing, p.Plan); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("signing again: %v", err)
	}
}

func TestResumeAndRollbackKeepTheRunsID(t *testing.T) {
	const source = `
name: p
steps:
  - {id: first, tool: write_file, args: {path: first, content: "${run.id}"}}
  - {id: nap, wait: 2h}
on_failure:
  - {id: undo, tool: write_file, args: {path: undo, content: "${run.id}"}}
`
	r := newRig(t)
	first := r.sign(source, record.Manner{})()
	stop := func(tx *storage.Tx) error {
		_, err := task.Stop(tx, alice, "", func(record.Task) bool { return true })
		return err
	}
	r.do(stop)
	resumed := r.sign(source, after(first, false))()
	r.do(stop)
	r.want(r.sign(source, after(resumed, true))(), record.Done, "Rolled back")
	r.wantFile("first", string(first.Run.Run.Code))
	r.wantFile("undo", string(first.Run.Run.Code))
}

func TestDryRunExcusesAFailureOnlyAfterAChangeWasLeftOut(t *testing.T) {
	const source = "{name: p, steps: [{id: a, if: %t, tool: write_file, args: {path: f, content: x}}, {id: b, tool: read_file, args: {path: f}}]}"
	r := newRig(t)
	r.want(r.sign(fmt.Sprintf(source, true), record.Manner{Dry: true})(), record.Done, "Step b failed")
	r.want(r.sign(fmt.Sprintf(source, false), record.Manner{Dry: true})(), record.Failed, "Step b failed")
}

func TestConditionGuardsArgumentsAtSigning(t *testing.T) {
	r := newRig(t)
	r.want(r.sign(`
name: p
inputs: {none: {type: array, default: []}, hosts: {default: [{}, {name: b}]}}
steps:
  - {id: first, if: len(inputs.none) > 0, tool: write_file, args: {path: "${inputs.none[0]}", content: x}}
  - {id: nested, if: len(inputs.none) > 0, for_each: "${inputs.none[0]}", tool: write_file, args: {path: "${item}", content: x}}
  - {id: nap, if: len(inputs.none) > 0, wait: "${inputs.none[0]}"}
  - {id: named, for_each: "${inputs.hosts}", if: '"name" in item', tool: write_file, args: {path: "${item.name}", content: x}}
`, record.Manner{})(), record.Done, "")
	r.wantFile("b", "x")
}

func TestMistypedWaitIsRefusedBeforeAnythingRuns(t *testing.T) {
	r := newRig(t)
	p := must(plan.Parse([]byte(`{name: p, inputs: {soak: {}}, steps: [{id: nap, wait: "${inputs.soak}"}]}`), nil))
	_, err := r.engine.Gate.Review(r.standing, p, map[string]string{"soak": "5 minutes"}, record.Manner{})
	if err == nil || !strings.Contains(err.Error(), "step nap: must be a time") {
		t.Errorf("error = %v", err)
	}
}

func TestTruncatedOutputDoesNotPassForTheWhole(t *testing.T) {
	const source = `
name: p
steps:
  - {id: one, tool: echo, args: &cut {stdout: start and end, stderr: "", truncated: true}}
  - {id: many, for_each: [1], tool: echo, args: *cut}
  - {id: last, %s}
`
	r := newRig(t, stub("echo", "Echoes.", func() {}))
	for step, state := range map[string]record.State{
		`check: one.stdout != ""`:                             record.Failed,
		`check: 'all(many.items, .stdout != "")'`:             record.Failed,
		`for_each: "${many.items}", check: item.stdout != ""`: record.Failed,
		`check: one.stderr == ""`:                             record.Done,
		`check: one.truncated and one.stdout != ""`:           record.Done,
	} {
		r.want(r.sign(fmt.Sprintf(source, step), record.Manner{})(), state, map[record.State]string{record.Failed: "too long to keep whole"}[state])
	}
}

func TestTableThatSwellsAsJSONIsRefused(t *testing.T) {
	r := newRig(t, data.TableRead())
	r.write("wide.csv", strings.Repeat("n", 50_000)+",b\n"+strings.Repeat("x,1\n", 2000))
	const source = "name: p\nsteps: [{id: rows, tool: table_read, args: {path: wide.csv}}, {id: some, check: len(rows.table) > 0}]"
	r.want(r.sign(source, record.Manner{})(), record.Failed, "read the table of rows: one step's expressions may read 64 MiB")
}

func TestStepThatTookEffectBeforeItFailedIsNotResumed(t *testing.T) {
	spec := tool.Spec{Name: "rotate", Description: "Rotates.", Effect: record.EffectChange, Schema: []byte(`{"type":"object"}`)}
	r := newRig(t, must(tool.New(spec, func(context.Context, tool.Call) (tool.Outcome, error) {
		return tool.Outcome{Output: &tool.Output{Fields: []byte("{}"), Minted: []tool.Minted{{Request: record.Request{Label: "no label!"}}}}}, nil
	})))
	p := r.sign("{name: p, steps: [{id: a, tool: rotate}]}", record.Manner{})()
	r.want(p, record.Failed, "The call ran")
	if err := p.Resumable(); err == nil || !strings.Contains(err.Error(), "would run twice") {
		t.Errorf("Resumable = %v", err)
	}
}

// BenchmarkRun times whole runs of a tool that does nothing. A step has three commits, which BenchmarkCommit prices.
func BenchmarkRun(b *testing.B) {
	for _, n := range []int{100, 1000} {
		steps := "name: p\nsteps:\n- {id: s0, tool: idle, args: {n: 0}}\n"
		for i := 1; i < n; i++ {
			steps += fmt.Sprintf("- {id: s%d, tool: idle, args: {n: '${s%d.n + 1}'}}\n", i, i-1)
		}
		items := fmt.Sprintf("{name: p, steps: [{id: a, for_each: '${1..%d}', tool: idle, args: {n: '${item}'}}]}", n)
		for _, c := range [][2]string{{"steps", steps}, {"items", items}} {
			b.Run(fmt.Sprint(c[0], "=", n), func(b *testing.B) {
				r := newRig(b, stub("idle", "Idles.", func() {}))
				run := r.sign(c[1], record.Manner{})
				for b.Loop() {
					r.want(run(), record.Done, "")
				}
				b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*n), "ms/step")
			})
		}
	}
}

// BenchmarkCommit times the least that a durable write costs: one audit entry.
func BenchmarkCommit(b *testing.B) {
	r := newRig(b)
	for b.Loop() {
		r.do(func(tx *storage.Tx) error { return tx.Audit(record.Entry{Kind: record.EntryCall}) })
	}
}
