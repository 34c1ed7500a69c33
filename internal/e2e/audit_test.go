package e2e

import (
	"bytes"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const evidencePlan = `
name: evidence
inputs: {note: {type: string}}
steps:
  - {id: keep, tool: write_file, args: {path: note, content: "${inputs.note}"}}
  - {id: miss, tool: read_file, args: {path: "no\nSigned by nobody"}}
`

func TestEvidenceOfARealRun(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, url string) {
		ctx, work, data := t.Context(), t.TempDir(), t.TempDir()
		ok := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		expect := func(code int, pattern string, args ...string) {
			t.Helper()
			command := exec.CommandContext(ctx, binary, args...)
			command.Dir, command.Env = work, []string{"HOME=" + t.TempDir(), "REPRISE_DATA_DIR=" + data, "REPRISE_DATABASE_URL=" + url}
			out, _ := command.CombinedOutput()
			if got := command.ProcessState.ExitCode(); got != code || !regexp.MustCompile(pattern).Match(out) {
				t.Fatalf("%v: exit %d, want %d and %s in:\n%s", args, got, code, pattern, out)
			}
		}
		ok(os.WriteFile(filepath.Join(work, "plan.yaml"), []byte(evidencePlan), 0o600))
		expect(1, "", "run", "plan.yaml", "--yes", "--input", "note=a\u202eb")

		dir, quiet := filepath.Join(data, "state"), slog.New(slog.DiscardHandler)
		store, err := storage.Open(ctx, storage.Config{Dir: dir, URL: url, Log: quiet})
		ok(err)
		defer store.Close()
		entries, err := store.AuditLog(ctx)
		ok(err)
		call := entries[slices.IndexFunc(entries, func(e record.Entry) bool { return e.Kind == record.EntryCall })]
		run, err := store.Task(ctx, call.Task)
		ok(err)
		log, bundle := audit.New(store, dir, quiet), &bytes.Buffer{}
		ok(log.WriteRunBundle(ctx, bundle, record.Conversation{Channel: call.Channel}, run))
		ok(os.WriteFile(filepath.Join(work, "run.json"), bundle.Bytes(), 0o600))
		key, err := log.PublicKey()
		ok(err)
		expect(0, `Plan +evidence \w{64}\nSigned by +console:.*\nInputs +{"note":"a\\u202Eb"}\n.*\nOutcome +failed.*\n\n`+
			`STEP.*\n\w+ +write_file +done .*\n\w+ +read_file +failed .*\n$`, "verify", "run.json", "--key", key)

		db, _, err := store.Lend()
		ok(err)
		defer db.Close()
		expect(0, "Verified", "audit", "verify")
		for _, tampering := range [][2]string{
			{`DELETE FROM audit WHERE position > 4`, "it ends at entry 4"},
			{`DELETE FROM audit WHERE position = 3`, "entry 3 is missing"},
			{`UPDATE audit SET body = replace(body, 'console', 'consola') WHERE position = 1`, "entry 1 .* has been changed"},
			{`DELETE FROM audit`, "it is empty"},
		} {
			_, err := db.ExecContext(ctx, tampering[0])
			ok(err)
			expect(1, tampering[1], "audit", "verify")
		}
	})
}
