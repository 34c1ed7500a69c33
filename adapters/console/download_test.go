package console

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/reprise/reprise/bot/chat"
)

func fileCard(name, data string) chat.Card {
	return chat.Card{File: &chat.File{Name: name, Data: []byte(data)}}
}

func TestFileIsSavedAndNothingOverwritten(t *testing.T) {
	for _, kind := range []string{"chat", "log", "log, for the user alone"} {
		t.Run(kind, func(t *testing.T) {
			var out strings.Builder
			config := Config{Out: &out, Downloads: filepath.Join(t.TempDir(), "new", "downloads")}
			var platform chat.Platform = NewLog(config, &out)
			var d chat.Delivery
			if kind == "chat" {
				platform = New(config)
			} else if kind != "log" {
				d.Only = chat.Console.User("me")
			}
			for _, c := range []struct{ name, data, want string }{
				{"a.csv", "one", "a.csv"}, {"a.csv", "two", "a-2.csv"}, {"../a.csv", "one", "a.csv"}, {"a.csv", "", "a-3.csv"},
				{"..", "x", "file"}, {".profile", "x", "profile"}, {"größe $(x)\n.txt", "x", "größe___x__.txt"},
			} {
				out.Reset()
				d.Card += "x"
				if _, err := platform.Put(t.Context(), d, fileCard(c.name, c.data)); err != nil {
					t.Fatal(err)
				}
				path := filepath.Join(config.Downloads, c.want)
				if data, err := os.ReadFile(path); err != nil || string(data) != c.data || !strings.Contains(out.String(), path+"\n") {
					t.Errorf("%q: read %q, %v, and printed %q", c.name, data, err, &out)
				}
			}
			if info, err := os.Stat(config.Downloads); err != nil || info.Mode().Perm() != 0o700 {
				t.Error(info, err)
			}
		})
	}
}

func TestFileIsNotSavedThroughALink(t *testing.T) {
	folder, target := t.TempDir(), filepath.Join(t.TempDir(), "target")
	if err := os.Symlink(target, filepath.Join(folder, "a.txt")); err != nil {
		t.Fatal(err)
	}
	if path, err := place(folder, "a.txt", []byte("x")); err != nil || filepath.Base(path) != "a-2.txt" {
		t.Error(path, err)
	}
}

func TestUnsavedFileIsReported(t *testing.T) {
	blocked, err := place(t.TempDir(), "taken", nil)
	if err != nil {
		t.Fatal(err)
	}
	for folder, want := range map[string]string{"": "no downloads folder", blocked: "a folder that you can write to"} {
		var out strings.Builder
		_, err := New(Config{Out: &out, Downloads: folder}).Put(t.Context(), chat.Delivery{}, fileCard("a.txt", "x"))
		if _, refused := errors.AsType[*chat.RefusedError](err); !refused || !strings.Contains(out.String(), want) {
			t.Errorf("got %v, and printed %q", err, &out)
		}
	}
}

func FuzzSafeName(f *testing.F) {
	for _, name := range []string{"", "..", `..\..\a`, "a/", "-rf", "\x00\xff\u202e", strings.Repeat("é", 300) + ".png", "a." + strings.Repeat("x", 300)} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		got := safeName(name)
		if !filepath.IsLocal(got) || got != filepath.Base(got) || len(got) > maxName || !utf8.ValidString(got) || strings.ContainsAny(got[:1], ".-") {
			t.Errorf("%q became %q", name, got)
		}
	})
}
