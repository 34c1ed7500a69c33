package files

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	f := newFixture(t, map[string]string{"a": "\ufeffone\r\ntwo\n\nfour", "empty": "", "utf16": "\xff\xfea\x00", "latin1": "ok\ncaf\xe9\n"})
	f.want("read_file", args{"path": "a"}, "text", "\ufeffone\r\ntwo\n\nfour")
	f.want("read_file", args{"path": "a", "start_line": 2, "end_line": 3}, "@values", `["two\n\n",4]`)
	f.want("read_file", args{"path": "a", "start_line": 4, "end_line": 99}, "text", "four")
	f.want("read_file", args{"path": "empty", "start_line": 1}, "@values", `["",0]`)
	f.refuses("read_file", args{"path": "a", "start_line": 5}, "ends at line 4")
	f.refuses("read_file", args{"path": "a", "start_line": 3, "end_line": 2}, "cannot come before")
	f.refuses("read_file", args{"path": "utf16"}, "not UTF-8")
	f.refuses("read_file", args{"path": "latin1"}, "not UTF-8")
}

func TestList(t *testing.T) {
	newFixture(t, nil).want("list_files", args{}, "entries", "[]")
	f := newFixture(t, map[string]string{"b/c": "abc", "a\nb": "", "link": "-> b"})
	f.want("list_files", args{}, "text", "\"a\\nb\"\nb/\nlink\n")
	f.want("list_files", args{}, "entries.#.type", `["file","folder","symlink"]`)
	f.want("list_files", args{"path": "link"}, "entries", `[{"path":"b/c","type":"file","size":3}]`)
}

func TestFind(t *testing.T) {
	f := newFixture(t, map[string]string{"a.go": "", "cmd/x/b.go": "", "cmd/c.yml": "", ".git/d.go": "", "again": "-> ."})
	f.want("find_files", args{"pattern": "*.go"}, "paths", `["a.go","cmd/x/b.go"]`)
	f.want("find_files", args{"pattern": "./*.go"}, "paths", `["a.go"]`)
	f.want("find_files", args{"pattern": "cmd/**/*.{go,yml}"}, "text", "cmd/c.yml\ncmd/x/b.go\n")
	f.want("find_files", args{"pattern": "x/*", "path": "cmd"}, "paths", `["cmd/x/b.go"]`)
	f.want("find_files", args{"pattern": "*.go", "path": ".git"}, "paths", `[".git/d.go"]`)
	f.refuses("find_files", args{"pattern": "[a"}, "not a glob")
	f.refuses("find_files", args{"pattern": "../*"}, "give the folder as path")
	f.refuses("find_files", args{"pattern": strings.Repeat("{"+strings.Repeat(",", 200)+"}", 4)}, "at most")
}

func TestGrep(t *testing.T) {
	f := newFixture(t, map[string]string{"a.txt": "\ufeffError\r\nok\r\nerror", "d/b.log": "an error\n"})
	f.want("grep", args{"pattern": "(?i)^error$"}, "text", "a.txt:1:Error\na.txt:3:error\n")
	f.want("grep", args{"pattern": "error", "glob": "*.log"}, "matches", `[{"path":"d/b.log","line":1,"text":"an error"}]`)
	f.want("grep", args{"pattern": "nothing", "path": "a.txt"}, "matches", "[]")
	f.refuses("grep", args{"pattern": "a("}, "RE2")
	f.refuses("grep", args{"pattern": strings.Repeat("a", maxPattern+1)}, "longer than")
}

func TestASearchSaysWhatItSkipped(t *testing.T) {
	f := newFixture(t, map[string]string{"a": "x", "utf16": "\xff\xfex\x00", "wide": strings.Repeat("x", maxText+1), "shut/b": ""})
	f.want("grep", args{"pattern": "x"}, "[text,skipped]", `["a:1:x\n[not searched: 2 binary or unreadable paths, such as utf16]\n",2]`)
	if os.Geteuid() != 0 { // root reads it anyway
		f.must(os.Chmod(f.path("shut"), 0))
		f.want("find_files", args{"pattern": "b"}, "[paths,skipped]", "[[],1]")
		f.must(os.Chmod(f.path("shut"), 0o700))
	}
}

func TestPastALimitACallFailsAndSaysHowToAskForLess(t *testing.T) {
	line := strings.Repeat("x", 1023) + "\n"
	f := newFixture(t, map[string]string{
		"big": strings.Repeat(line, 4097), "wide": strings.Repeat("x", maxText+1), "lines": strings.Repeat("\n", maxResults+1), "many/0": "",
	})
	for i := range maxResults {
		f.must(os.Link(f.path("many/0"), f.path(fmt.Sprint("many/", i+1))))
	}
	f.refuses("read_file", args{"path": "big"}, "start_line 1 to end_line 4096")
	f.want("read_file", args{"path": "big", "end_line": 4096}, "text", strings.Repeat(line, 4096))
	f.refuses("read_file", args{"path": "wide"}, "line longer than 4 MiB")
	f.refuses("grep", args{"pattern": "x", "glob": "big"}, "narrow")
	f.refuses("grep", args{"pattern": "^", "path": "lines"}, "more than 10000 lines")
	f.refuses("list_files", args{"path": "many"}, "more than 10000 entries")
	f.refuses("find_files", args{"pattern": "*"}, "more than 10000 files")
	f.refuses("edit_file", args{"path": "big", "old": "x", "new": "y"}, "larger than 4 MiB")
	f.refuses("write_file", args{"path": "new", "content": strings.Repeat(line, 4097)}, "larger than 4 MiB")
}
