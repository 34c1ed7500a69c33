package replay_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/tools/shell"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage/record"
)

var scheduled = record.Manner{Schedule: "nightly"}

func shellRig(t *testing.T) *rig {
	if err := shell.Available(shell.Config{}); err != nil {
		testenv.Missing(t, err.Error())
	}
	r := newRig(t, shell.New(shell.Config{}))
	r.write("bin/export.sh", "#!/bin/sh\ncat rows.csv conf/*.json >> out.txt\n")
	r.write("rows.csv", "rows\n")
	r.write("conf/a.json", "conf\n")
	r.write("private.csv", "private\n")
	r.write("out.txt", "left by a run by hand\n")
	return r
}

const export = `
name: export
files: [rows.csv, conf/]
steps:
  - {id: note, tool: write_file, args: {path: note.txt, content: "note\n"}}
  - {id: export, tool: shell, args: {command: bin/export.sh; cat note.txt >> out.txt}}
  - {id: out, tool: read_file, args: {path: out.txt}}
  - {id: keep, tool: write_file, args: {path: kept.txt, content: "${out.text}"}}
`

func TestScheduledShellWorksOnCopiesInAFreshFolder(t *testing.T) {
	r := shellRig(t)
	fire := r.sign(export, scheduled)
	r.write("conf/later.json", "not signed\n")
	for range 2 {
		r.want(fire(), record.Done, "")
		r.wantFile("kept.txt", "rows\nconf\nnote\n")
	}
	r.wantFile("out.txt", "left by a run by hand\n")
	if left := must(os.ReadDir(r.engine.Gate.Runs)); len(left) > 0 {
		t.Errorf("folders left: %v", left)
	}
}

func TestScheduledShellCannotReadTheWorkspace(t *testing.T) {
	r := shellRig(t)
	w := &r.standing.Workspace
	source := fmt.Sprintf("{name: p, steps: [{id: a, tool: shell, args: {command: cat private.csv || cat %s}}]}", r.path("private.csv"))
	for _, granted := range [][]string{nil, {w.Dir}, {filepath.Dir(w.Dir)}} {
		w.Readable = granted
		r.want(r.sign(source, record.Manner{})(), record.Done, "")
		r.want(r.sign(source, scheduled)(), record.Failed, "code 1")
	}
}

func TestChangedOrMissingFileStopsTheRunBeforeAnyStep(t *testing.T) {
	for _, name := range []string{"rows.csv", "conf/a.json", "bin/export.sh"} {
		r := shellRig(t)
		fire := r.sign(export, scheduled)
		r.write(name, "other")
		r.want(fire(), record.Failed, name+" has changed")
		check(os.Remove(r.path(name)))
		r.want(fire(), record.Failed, name+" is missing")
		r.wantFile("note.txt", "")
	}
	r := shellRig(t)
	byHand := r.sign(export, record.Manner{})
	r.write("rows.csv", "other")
	r.want(byHand(), record.Failed, "rows.csv has changed")
}

func TestResumedScheduledRunKeepsItsFolderAndTakesNewlySignedScripts(t *testing.T) {
	const source = `
name: p
files: [rows.csv]
steps:
  - {id: edit, tool: shell, args: {command: echo more >> rows.csv}}
  - {id: send, tool: shell, args: {command: ./send.sh}}
  - {id: keep, tool: write_file, args: {path: kept.txt, content: "${send.stdout}"}}
`
	r := shellRig(t)
	r.write("send.sh", "#!/bin/sh\nexit 3\n")
	failed := r.sign(source, scheduled)()
	r.want(failed, record.Failed, "send")
	r.write("send.sh", "#!/bin/sh\ncat *.csv\n")
	r.want(r.sign(source, after(failed, false))(), record.Done, "")
	r.wantFile("kept.txt", "rows\nmore\n")
}

func TestFilesThatCannotBePinnedAreRefused(t *testing.T) {
	r := newRig(t)
	r.write("real.csv", "")
	check(os.Symlink("real.csv", r.path("link.csv")))
	for files, want := range map[string]string{
		"[gone.csv]": "the workspace has no gone.csv", "[link.csv]": "list real.csv instead", "[../a]": "inside the workspace", "[/a]": "inside the workspace",
		`[""]`: "inside the workspace", `["*.csv"]`: "takes no pattern", `["${inputs.a}"]`: "not expanded", "real.csv": "must be a list",
	} {
		p, err := plan.Parse([]byte("{name: p, steps: [{id: a, wait: 1s}], files: "+files+"}"), nil)
		if err == nil {
			_, err = r.engine.Gate.Review(r.standing, p, nil, scheduled)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v, want %q", files, err, want)
		}
	}
}
