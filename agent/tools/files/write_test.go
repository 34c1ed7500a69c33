package files

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise/reprise/storage/record"
)

func TestWrite(t *testing.T) {
	f := newFixture(t, map[string]string{"link": "-> a/b/c", "blob": "\x00"})
	f.want("write_file", args{"path": "a/b/c", "content": "one\n"}, "diff", "--- /dev/null\n+++ b/a/b/c\n@@ -0,0 +1 @@\n+one\n")
	f.want("write_file", args{"path": "link", "content": "two\n"}, "diff", "--- a/a/b/c\n+++ b/a/b/c\n@@ -1 +1 @@\n-one\n+two\n")
	f.want("read_file", args{"path": "a/b/c"}, "text", "two\n")
	f.want("write_file", args{"path": "blob", "content": ""}, "diff", "Replaced blob, which was 1 bytes and binary or too large to compare.\n")
}

func TestAWriteReplacesTheFileInOneStep(t *testing.T) {
	f := newFixture(t, map[string]string{"run": "old"})
	f.must(os.Chmod(f.path("run"), 0o777))
	reader, err := os.Open(f.path("run"))
	f.must(err)
	defer reader.Close()
	_, err = f.try("write_file", args{"path": "run", "content": "new"})
	f.must(err)
	if seen, _ := io.ReadAll(reader); string(seen) != "old" {
		t.Errorf("a reader of the old file saw %q", seen)
	}
	if info, err := os.Stat(f.path("run")); err != nil || info.Mode() != 0o777 {
		t.Errorf("the mode was lost: %v, %v", info, err)
	}
	f.want("grep", args{"pattern": ""}, "text", "run:1:new\n")
}

func TestEditKeepsLineEndings(t *testing.T) {
	for _, tc := range []struct{ text, old, new, want string }{
		{"a\nb\nc", "b\n", "", "a\nc"},
		{"\ufeffa\r\nb\r\nc\r\n", "a\nb", "x\ny", "\ufeffx\r\ny\r\nc\r\n"},
		{"a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		{"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"a\r\nb\nc\r\n", "b", "x\ny", "a\r\nx\ny\nc\r\n"},
		{"a\r\nb\r\n", "\nb", "\nc", "a\r\nc\r\n"},
	} {
		f := newFixture(t, map[string]string{"f": tc.text})
		_, err := f.try("edit_file", args{"path": "f", "old": tc.old, "new": tc.new})
		f.must(err)
		f.want("read_file", args{"path": "f"}, "text", tc.want)
	}
}

func TestARefusedChangeLosesNothing(t *testing.T) {
	f := newFixture(t, map[string]string{"f": "aaa b", "latin1": "b\xe9", "locked": "b"})
	f.must(os.Chmod(f.path("locked"), 0o400))
	before := f.tree()
	for words, a := range map[string]args{
		"more than once": {"path": "f", "old": "aa"},
		"does not occur": {"path": "f", "old": "c"},
		"old is empty":   {"path": "f"},
		"larger than":    {"path": "f", "old": "b", "new": strings.Repeat("b", maxText)},
		"not UTF-8":      {"path": "latin1", "old": "b"},
		"read-only":      {"path": "locked", "old": "b"},
		"does not exist": {"path": "new/f", "old": "b"},
	} {
		f.refuses("edit_file", a, words)
	}
	if diff := cmp.Diff(before, f.tree()); diff != "" {
		t.Error(diff)
	}
}

func TestEditsAtOnceAllTakeEffect(t *testing.T) {
	const letters = "abcdefghij"
	f := newFixture(t, map[string]string{"f": letters})
	var edits sync.WaitGroup
	for letter := range strings.SplitSeq(letters, "") {
		edits.Go(func() {
			if _, err := f.try("edit_file", args{"path": "f", "old": letter, "new": strings.ToUpper(letter)}); err != nil {
				t.Error(err)
			}
		})
	}
	edits.Wait()
	f.want("read_file", args{"path": "f"}, "text", strings.ToUpper(letters))
}

func TestWritingUnderGitAsks(t *testing.T) {
	plain := newFixture(t, map[string]string{".git/config": "", "hooks": "-> .git/hooks", ".git/info": "-> ../info"})
	linked := newFixture(t, map[string]string{".git": "-> store", "store/config": ""})
	check := func(f fixture, want bool, paths ...string) {
		for _, path := range paths {
			for _, name := range []record.ToolName{"write_file", "edit_file"} {
				if access := f.tools.Find(name).Access(f.call(args{"path": path})); (access.Caution != "") != want || access.Effect != record.EffectWrite {
					t.Errorf("%s %s: %+v", name, path, access)
				}
			}
		}
	}
	check(plain, true, ".git/config", ".GIT/config", "a/../.git/x", "sub/.git", "sub/.git/hooks/x", "hooks/pre-commit", ".git/info/x", plain.path(".git/x"))
	check(plain, false, ".gitignore", ".github/x", "a.git/x")
	check(linked, true, "store/config", ".git/config")
	check(linked, false, "store2/config")
}

func BenchmarkDiffOfAWholeFile(b *testing.B) {
	for _, lines := range []int{2_000, 200_000} {
		var before, after strings.Builder
		for i := range lines {
			fmt.Fprintln(&before, "line", i)
			fmt.Fprintln(&after, i*7, "étapes")
		}
		b.Run(fmt.Sprint(lines, "lines"), func(b *testing.B) {
			for b.Loop() {
				diff("f", before.String(), after.String())
			}
		})
	}
}
