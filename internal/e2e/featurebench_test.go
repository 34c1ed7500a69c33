//go:build goolm

package e2e

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// BenchmarkFeatures times each feature through each interface that has it, at a usual size and at ten times that.
// A sample runs from a person's last act to the moment that they see the result.
func BenchmarkFeatures(b *testing.B) {
	const samples = 5
	fmt.Println("seed:", *benchSeed)
	for _, f := range []struct {
		name  string
		usual int
		cli   bool
		// prepare makes the input and starts the bot. What it returns takes one sample.
		prepare func(*trial) func()
	}{
		{"approval/lines", 100, false, approval},
		{"plan/steps", 100, true, longPlan},
		{"for_each/items", 100, true, forEach},
		{"chart/rows", 10_000, true, tableAndChart},
		{"shell/lines", 1000, true, shellCall},
		{"mcp/lines", 1000, true, mcpCall},
		{"answer/paragraphs", 10, false, longAnswer},
		{"thread/turns", 20, false, longThread},
		{"knowledge/documents", 200, false, knowledgeSearch},
		{"list/runs", 10_000, false, listRuns},
		{"export/runs", 5000, true, exportAudit},
	} {
		for _, w := range ways {
			for _, size := range []int{f.usual, 10 * f.usual} {
				if w.stage == nil && !f.cli {
					continue
				}
				b.Run(fmt.Sprintf("%s=%d/%s", f.name, size, w.name), func(b *testing.B) {
					t := newTrial(b, w, size)
					sample := f.prepare(t)
					sample() // cold
					t.walls, t.cpus = nil, nil
					for range samples {
						sample()
					}
					t.report()
				})
			}
		}
	}
}

// replay samples a plan of the given steps. One that changes things is timed from its signature.
func (t *trial) replay(config, steps string, signed bool) func() {
	t.write("plan.yaml", "name: timed\ninputs: {mark: {default: none}}\nreport: ended-${inputs.mark}\nsteps:\n"+steps)
	t.launch(config)
	return func() {
		mark := t.mark()
		act := func() { t.say("alice", "!run plan.yaml mark="+mark, true) }
		switch {
		case t.stage == nil:
			t.time(func() { t.reprise("run", "plan.yaml", "--yes", "--input", "mark="+mark) })
			return
		case signed:
			act()
			t.see(mark, 1)
			act = func() { t.until(func() bool { return t.press("alice", "Execute plan", 1) == nil }) }
		}
		t.time(func() {
			act()
			t.see("ended-"+mark, 1)
		})
	}
}

// turn has the model make the calls, if any, and then answer with text.
func (t *trial) turn(text string, calls ...modeltest.Call) {
	mark := t.mark()
	if calls != nil {
		t.model.Queue(modeltest.Reply{Calls: calls})
	}
	t.model.Queue(modeltest.Reply{Text: text + "\n\n" + mark})
	t.say("alice", t.prose(12), true)
	t.see(mark, 1)
}

func approval(t *trial) func() {
	t.launch("tools: {write_file: {approval: always}}")
	return func() {
		name, answer := t.mark(), t.mark()
		args := fmt.Sprintf(`{"path":%q,"content":%q}`, name, lines(t.size, func(int) string { return t.prose(8) }))
		t.model.Queue(modeltest.Reply{Calls: []modeltest.Call{{Name: "write_file", Args: args}}}, modeltest.Reply{Text: answer})
		asked := strings.Count(t.screen(), "Code ")
		t.say("alice", "!new", true) // or the thread would come to be compacted
		t.say("alice", "!execute write it", true)
		t.see("Code ", asked+1)
		t.time(func() {
			t.until(func() bool { return t.press("alice", "Approve", 1) == nil })
			t.until(func() bool { _, err := os.Stat(t.path(name)); return err == nil })
		})
		t.see(answer, 1)
	}
}

func longPlan(t *trial) func() {
	return t.replay("", lines(t.size, func(i int) string {
		t.write(fmt.Sprint("f", i), t.prose(50))
		return fmt.Sprintf("- {id: s%d, tool: read_file, args: {path: f%d}}", i, i)
	}), false)
}

func forEach(t *trial) func() {
	t.write("list.csv", "path\n"+lines(t.size, func(i int) string {
		t.write(fmt.Sprint("f", i), t.prose(50))
		return fmt.Sprint("f", i)
	}))
	return t.replay("", `
- {id: list, tool: table_read, args: {path: list.csv}}
- {id: each, tool: read_file, for_each: "${list.table}", args: {path: "${item.path}"}}`, false)
}

func tableAndChart(t *trial) func() {
	t.write("rows.csv", "kind,value,note\n"+lines(t.size, func(int) string {
		return fmt.Sprintf("k%d,%.2f,%s", t.random.IntN(12), 100*t.random.ExpFloat64(), t.prose(3))
	}))
	return t.replay("", `
- {id: rows, tool: table_read, args: {path: rows.csv}}
- {id: stats, tool: table_summary, args: {table: "${rows.table}", column: value, by: kind}}
- {id: figure, tool: chart, args: {type: bar, table: "${stats.table}", x: kind, y: mean}}`, false)
}

func shellCall(t *trial) func() {
	t.write("log", lines(t.size, func(int) string { return t.prose(8) }))
	return t.replay("", "- {id: show, tool: shell, args: {command: cat log}}", true)
}

func mcpCall(t *trial) func() {
	t.write("log", lines(t.size, func(int) string { return t.prose(8) }))
	config := fmt.Sprintf("mcp: {fs: {command: [%q, %q]}}", testenv.MCPServer(t, "filesystem"), t.dir)
	return t.replay(config, "- {id: show, tool: fs__read_text_file, args: {path: log}}", false)
}

func longAnswer(t *trial) func() {
	t.launch("")
	return func() {
		text := lines(t.size, func(int) string {
			return fmt.Sprintf("**%s** %s `%s`\n\n- %s\n- %s\n", t.prose(2), t.prose(25), t.prose(1), t.prose(5), t.prose(5))
		})
		t.time(func() { t.turn(text) })
	}
}

func longThread(t *trial) func() {
	t.launch("")
	answer := t.prose(40)
	t.model.Script(func(r modeltest.Request) modeltest.Reply {
		if len(r.Tools) == 0 {
			return modeltest.Reply{Text: "A summary."}
		}
		asked := strings.Fields(r.Messages[len(r.Messages)-1].Text)
		return modeltest.Reply{Text: answer + " re-" + asked[len(asked)-1]}
	})
	turn := func() {
		mark := t.mark()
		t.say("alice", t.prose(12)+" "+mark, true)
		t.see("re-"+mark, 1)
	}
	for range t.size {
		turn()
	}
	return func() { t.time(turn) }
}

func knowledgeSearch(t *trial) func() {
	for i := range t.size {
		t.write(fmt.Sprintf("../docs/%d.md", i), lines(5, func(int) string { return "# " + t.prose(3) + "\n\n" + t.prose(120) + "\n" }))
	}
	t.launch("knowledge: [docs]")
	store, _ := t.store()
	t.until(func() bool {
		sources, err := store.KnowledgeSources(t.Context())
		return err == nil && len(sources) == 1 && sources[0].Documents == t.size
	})
	return func() {
		t.time(func() {
			t.turn("Found.", modeltest.Call{Name: "knowledge_search", Args: fmt.Sprintf(`{"query":%q}`, t.prose(5))})
		})
		requests := t.model.Requests()
		if messages := requests[len(requests)-1].Messages; !strings.Contains(messages[len(messages)-1].Text, `"file"`) {
			t.Fatalf("the search gave %s", messages[len(messages)-1].Text)
		}
	}
}

// storeRuns stores finished runs, with two audit entries each, and starts the bot once those are signed.
func (t *trial) storeRuns() {
	const perCommit = 1000
	t.write("../reprise.yaml", "")
	t.reprise("vault", "list") // which makes the keys
	store, channel := t.store()
	signature := record.Checkpoint{Kind: record.AskSignature, Offer: &record.Offer{}}
	t.check(store.Administer(t.Context(), channel, func(tx *storage.Tx) error {
		return cmp.Or(tx.AddCheckpoint(&signature), tx.MoveCheckpoint(&signature, record.Done))
	}))
	for first := 0; first < t.size; first += perCommit {
		t.check(store.Administer(t.Context(), channel, func(tx *storage.Tx) (err error) {
			for i := first; i < first+perCommit && err == nil; i++ {
				run := record.Task{
					Kind: record.Run, Actor: t.way.platform.User("someone"), Signature: signature.ID,
					Run: &record.Replay{Name: "stored-" + t.prose(1), Code: record.Code(fmt.Sprint(i))},
				}
				err = cmp.Or(tx.AddTask(&run), tx.MoveTask(&run, record.Done))
			}
			return err
		}))
	}
	_, err := audit.New(store, t.path("../data/state"), slog.New(slog.DiscardHandler)).Seal(t.Context())
	t.check(err)
	t.launch("")
}

func listRuns(t *trial) func() {
	t.storeRuns()
	return func() {
		shown := strings.Count(t.screen(), "stored-")
		t.time(func() {
			t.say("alice", "!runs", true)
			t.see("stored-", shown+20)
		})
	}
}

func exportAudit(t *trial) func() {
	t.storeRuns()
	return func() {
		var exported string
		if t.stage == nil {
			t.time(func() { exported = t.reprise("audit", "export") })
		} else {
			sent := strings.Count(t.screen(), ".csv")
			t.time(func() {
				t.say("alice", "!audit csv", true)
				t.see(".csv", sent+1)
			})
			exported = string(t.file(".csv"))
		}
		if rows := strings.Count(exported, "\n"); rows < 2*t.size {
			t.Fatalf("%d rows for %d runs", rows, t.size)
		}
	}
}
