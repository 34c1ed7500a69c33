package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/storage/record"
)

// maxNote is the largest file of a key or a head, in bytes.
const maxNote = 64 << 10

type verifyCommand struct {
	File string `arg:"" help:"A bundle, of a run or from reprise audit export."`
	Key  string `required:"" placeholder:"KEY_OR_FILE" help:"The public key, as reprise audit key prints it. Get it from someone you trust."`
}

func (v verifyCommand) Run() error {
	key, err := readKey(v.Key)
	if err != nil {
		return err
	}
	file, err := os.Open(v.File)
	if err != nil {
		return invalid(fmt.Errorf("%w; give the path of a bundle", err))
	}
	defer file.Close()
	evidence, err := audit.CheckBundle(file, key)
	if err != nil {
		return fmt.Errorf("%s fails verification: %w", v.File, err)
	}

	out := newTable()
	fmt.Fprintf(out, "Verified: %s from a log of %d, signed by %s.\n\n", entries(evidence.Entries), evidence.Head.Size, key.Name())
	if evidence.Run != nil {
		describeRun(out, evidence.Run)
	} else {
		filter, _ := json.Marshal(evidence.Filter) // it was read from JSON
		row(out, "Filter", strings.Replace(string(filter), "{}", "none", 1))
	}
	return out.Flush()
}

func describeRun(out io.Writer, run *audit.Run) {
	row(out, "Plan", run.Name+" "+string(run.Plan))
	switch s := run.Signature; {
	case s.To != record.Done:
		row(out, "Signed by", fmt.Sprintf("nobody: the signature is %s", s.To))
	case s.By == "":
		row(out, "Signed by", fmt.Sprintf("nobody: it only read, at %s in %s", s.At.Format(time.RFC3339), s.Channel))
	default:
		row(out, "Signed by", fmt.Sprintf("%s at %s in %s", s.By, s.At.Format(time.RFC3339), s.Channel))
	}
	if link := audit.Link(run.Signature); link != "" {
		row(out, "Message", link)
	}
	row(out, "Inputs", cmp.Or(string(run.Inputs), "{}"))
	row(out, "Run", fmt.Sprintf("%s for %s", run.ID, run.Actor))
	row(out, "Outcome", strings.TrimSuffix(fmt.Sprintf("%s: %s", run.State, run.Reason), ": "))
	if len(run.Calls) > 0 {
		row(out)
		row(out, "STEP", "TOOL", "OUTCOME", "BY", "RESULT", "REASON")
	}
	for i, c := range run.Calls {
		step := cmp.Or(c.Step, fmt.Sprint(i+1))
		if c.Subagent {
			step += " (subagent)"
		}
		row(out, step, string(c.Tool), string(c.To), string(c.By), c.Output.Short(), c.Reason)
	}
}

func entries(n int64) string {
	if n == 1 {
		return "1 entry"
	}
	return fmt.Sprintf("%d entries", n)
}

func readKey(keyOrFile string) (key audit.Key, err error) {
	text := keyOrFile
	if !audit.LooksLikeKey(text) {
		if text, err = readNote(keyOrFile); err != nil {
			return key, invalid(fmt.Errorf("--key: %w; give the line that `reprise audit key` prints, or a file that holds it", err))
		}
	}
	if key, err = audit.ParseKey(text); err != nil {
		return key, invalid(fmt.Errorf("--key: %w", err))
	}
	return key, nil
}

func readNote(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxNote+1))
	if len(text) > maxNote {
		return "", fmt.Errorf("%s is larger than %d KiB", path, maxNote>>10)
	}
	return strings.TrimPrefix(string(text), "\uFEFF"), err
}
