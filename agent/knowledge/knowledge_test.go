package knowledge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func open(t testing.TB, dir, url string, embedder Embedder, folders ...Folder) *Index {
	log := slog.New(slog.DiscardHandler)
	store := must(storage.Open(t.Context(), storage.Config{Dir: dir, URL: url, Log: log}))
	t.Cleanup(func() { _ = store.Close() })
	return New(store, folders, embedder, func(text string) string { return strings.ReplaceAll(text, "hunter2", "[secret]") }, log)
}

type opener func(Embedder, ...Folder) *Index

// each runs a test on both databases, with an empty folder. Every index that start returns is another process.
func each(t *testing.T, test func(t *testing.T, docs string, start opener)) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, url string) {
		dir, docs := t.TempDir(), filepath.Join(t.TempDir(), "docs")
		check(os.Mkdir(docs, 0o700))
		test(t, docs, func(e Embedder, folders ...Folder) *Index { return open(t, dir, url, e, folders...) })
	})
}

func in(channel record.ChannelID) Scope {
	return Scope{channel, func(named []record.ChannelID) bool { return named == nil || slices.Contains(named, channel) }}
}

func write(dir, name, text string) {
	check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

func ask(t *testing.T, x *Index, channel record.ChannelID, query string) []hit {
	var result searchResult
	out := must(x.Tool(in(channel)).Run(t.Context(), tool.Call{Args: must(json.Marshal(searchArgs{query}))}))
	check(json.Unmarshal(out.Output.Fields, &result))
	return result.Passages
}

func finds(t *testing.T, x *Index, channel record.ChannelID, query string, want ...string) {
	t.Helper()
	var got []string
	for _, h := range ask(t, x, channel, query) {
		got = append(got, h.File)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%q in %s found %q; want %q", query, channel, got, want)
	}
}

func TestQuestionsFindPassages(t *testing.T) {
	each(t, func(t *testing.T, docs string, start opener) {
		write(docs, "ops/export.md", "# Export\n## Restarts\nRestart the worker with hunter2.")
		write(docs, "hosts.html", "<h1>Hosts</h1><p>The worker runs pg_dump on db-7.example.org. Резервная копия.")
		x := start(nil, Folder{Path: docs})
		check(x.Sync(t.Context()))
		want := hit{"docs/ops/export.md", "Export > Restarts", "Restart the worker with [secret]."}
		if got := ask(t, x, "slack:A", "How should I be restarting workers on Sundays?"); len(got) != 2 || got[0] != want {
			t.Errorf("got %+v", got)
		}
		for _, query := range []string{"pg_dump", "db-7.example.org", "РЕЗЕРВНАЯ", "\"hosts* NEAR( NOT ^a:b ' \\ & !x <-> \x00 http://h/?a'b"} {
			finds(t, x, "slack:A", query, "docs/hosts.html")
		}
		for _, query := range []string{"hunter2", "???", "\u0301", strings.Repeat("z", maxQuery)} {
			finds(t, x, "slack:A", query)
		}
	})
}

func TestAnUnreadFolderNeverPassesForAnEmptyOne(t *testing.T) {
	docs := t.TempDir()
	write(docs, "export.md", "Restart the worker.")
	x := open(t, t.TempDir(), "", nil, Folder{Path: docs})
	x.running.Store(true)
	if result := must(x.search(t.Context(), in("slack:A"), "worker")); !strings.Contains(result.Note, "still being read") {
		t.Errorf("before Run has read the folder, got %+v", result)
	}
	x.running.Store(false)
	if result := must(x.search(t.Context(), in("slack:A"), "worker")); len(result.Passages) != 1 || result.Note != "" {
		t.Errorf("without Run, got %+v", result)
	}
}

func TestChannelsKeepToThemselves(t *testing.T) {
	each(t, func(t *testing.T, docs string, start opener) {
		write(docs, "a.md", "The budget")
		for _, embedder := range []Embedder{nil, &topics{}} {
			x := start(embedder, Folder{docs, []record.ChannelID{"slack:A"}}, Folder{docs + "/", []record.ChannelID{"slack:D"}})
			if x.Has(t.Context(), in("slack:B")) {
				t.Error("B has knowledge before its upload")
			}
			must(x.Add(t.Context(), "slack:B", "b.md", []byte("The budget")))
			check(x.Sync(t.Context()))
			for channel, want := range map[record.ChannelID][]string{"slack:A": {"docs/a.md"}, "slack:B": {"b.md"}, "slack:C": nil, "slack:D": {"docs/a.md"}} {
				finds(t, x, channel, "budget", want...)
				if sources := must(x.Sources(t.Context(), in(channel))); len(sources) != len(want) || x.Has(t.Context(), in(channel)) != (want != nil) {
					t.Errorf("%s has %v", channel, sources)
				}
			}
			if err := x.Remove(t.Context(), "slack:C", "b.md"); !errors.Is(err, storage.ErrNotFound) {
				t.Errorf("removing another channel's upload gave %v", err)
			}
			check(x.Remove(t.Context(), "slack:B", "b.md"))
			finds(t, x, "slack:B", "budget")
		}
	})
}

func TestUploadsReplaceOrAreRefused(t *testing.T) {
	each(t, func(t *testing.T, _ string, start opener) {
		x := start(nil)
		must(x.Add(t.Context(), "slack:A", "a.md", []byte("apples")))
		must(x.Add(t.Context(), "slack:A", "a.md", []byte("# One\npears\n# Two\nplums")))
		for data, want := range map[string]string{" ": "no text", "\x00": "is not Markdown", strings.Repeat("# a\n", 2*maxPassages): "split it"} {
			if _, err := x.Add(t.Context(), "slack:A", "a.md", []byte(data)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v; want %q", err, want)
			}
		}
		finds(t, x, "slack:A", "apples")
		finds(t, x, "slack:A", "pears", "a.md")
		if got := must(x.Sources(t.Context(), in("slack:A"))); !slices.Equal(got, []Source{{"a.md", true, 1, 2}}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestReplicasFollowAFolder(t *testing.T) {
	each(t, func(t *testing.T, docs string, start opener) {
		for _, name := range []string{"kept.md", "changed.md", "gone.md", "spoilt.md", ".git/x.md", "key.pem", "../outside.md"} {
			write(docs, name, "apples")
		}
		check(os.Symlink("../outside.md", filepath.Join(docs, "link.md")))
		x, y := start(nil, Folder{Path: docs}), start(nil, Folder{Path: docs})
		both := func(files int) {
			var group sync.WaitGroup
			group.Go(func() { check(x.Sync(t.Context())) })
			check(y.Sync(t.Context()))
			group.Wait()
			if got := must(x.Sources(t.Context(), in("slack:A"))); !slices.Equal(got, []Source{{"docs", false, files, files}}) {
				t.Errorf("got %v; want %d files", got, files)
			}
		}
		both(4)
		write(docs, "changed.md", "pears")
		write(docs, "spoilt.md", "\x00")
		check(os.Remove(filepath.Join(docs, "gone.md")))
		both(2)
		finds(t, x, "slack:A", "pears", "docs/changed.md")

		before := must(x.readSizes(t.Context()))
		check(start(nil, Folder{Path: docs}).Sync(t.Context()))
		check(start(nil).Sync(t.Context()))
		check(os.RemoveAll(docs))
		if err := x.Sync(t.Context()); err == nil {
			t.Error("a missing folder was not reported")
		}
		if diff := cmp.Diff(before, must(x.readSizes(t.Context()))); diff != "" {
			t.Error(diff)
		}
		finds(t, x, "slack:A", "apples", "docs/kept.md")
	})
}

func TestCommonWordsDoNotHideAnAnswer(t *testing.T) {
	each(t, func(t *testing.T, _ string, start opener) {
		x := start(nil)
		must(x.Add(t.Context(), "slack:A", "many.md", []byte(strings.Repeat("# x\nred\n# x\ngreen\n", 2500)+"# Both\nred green")))
		must(x.Add(t.Context(), "slack:B", "few.md", []byte("red")))
		if got := ask(t, x, "slack:A", "red or green"); len(got) != maxResults || got[0].Heading != "Both" {
			t.Errorf("got %v", got)
		}
		finds(t, x, "slack:B", "red or green", "few.md")
	})
}

// topics is a model that knows of money and of animals.
type topics struct {
	down, swapped bool
	asked         chan string
}

func (m *topics) Embed(_ context.Context, texts []string) (vectors [][]float32, err error) {
	if m.down {
		return nil, errors.New("down")
	}
	for _, text := range texts {
		if m.asked != nil {
			m.asked <- text
		}
		v := []float32{1, 0, 0}
		if strings.Contains(text, "budget") || strings.Contains(text, "money") {
			v = []float32{0, -0.5, 0}
		} else if strings.Contains(text, "cat") {
			v = []float32{0, 0, 2}
		}
		if m.swapped {
			slices.Reverse(v)
			v[1] = -v[1]
		}
		vectors = append(vectors, v)
	}
	return vectors, nil
}

func TestHybridSearch(t *testing.T) {
	each(t, func(t *testing.T, docs string, start opener) {
		write(docs, "budget.md", "The budget")
		write(docs, "cat.md", "The cat")
		model := &topics{down: true}
		x := start(model, Folder{Path: docs})
		if err := x.Sync(t.Context()); err == nil {
			t.Error("a model that is down was not reported")
		}
		finds(t, x, "slack:A", "cat", "docs/cat.md")
		model.down = false
		check(x.Sync(t.Context()))
		finds(t, x, "slack:A", "money", "docs/budget.md")
		model.down = true
		finds(t, x, "slack:A", "cat", "docs/cat.md")

		x = start(&topics{swapped: true}, Folder{Path: docs})
		check(x.Sync(t.Context()))
		finds(t, x, "slack:A", "money", "docs/budget.md")
	})
}

func TestRunEmbedsAnUploadWithoutItsSecrets(t *testing.T) {
	model := &topics{asked: make(chan string, 2)}
	x := open(t, t.TempDir(), "", model)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- x.Run(ctx) }()
	must(x.Add(ctx, "slack:A", "a.md", []byte("use hunter2")))
	if probe, text := <-model.asked, <-model.asked; probe != probeText || text != "use [secret]" {
		t.Errorf("embedded %q and %q", probe, text)
	}
	cancel()
	check(<-done)
}

func TestTheDefinitionIsSmallAndConstant(t *testing.T) {
	x := New(nil, nil, nil, nil, nil)
	a, b := x.Tool(in("slack:A")), x.Tool(in("slack:B"))
	if size := len(a.Name) + len(a.Description) + len(a.Schema); size >= 300 || a.Digest() != b.Digest() || a.Effect != record.EffectRead {
		t.Errorf("%d bytes: %+v", size, a.Spec)
	}
}

func TestSplit(t *testing.T) {
	var got []string
	for _, p := range split("intro\n# A #\n## B\n```sh\n# code\n```\n#tag\n## Empty\n\nC#\n===\nlast") {
		got = append(got, fmt.Sprintf("%s: %s", p.Heading, p.Text))
	}
	if diff := cmp.Diff([]string{": intro", "A > B: ```sh\n# code\n```\n#tag", "A > Empty: Empty", "C#: last"}, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("# a\n~~~\nb\n---\n" + strings.Repeat("é", maxPassage))
	f.Add("# " + strings.Repeat("long ", 50) + "needle")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?") + "\n\nend"
		passages := split(text)
		for _, p := range passages {
			if p.Text == "" || len(p.Text) > maxPassage || !utf8.ValidString(p.Heading+p.Text) {
				t.Errorf("got %+v", p)
			}
		}
		if len(passages) == 0 {
			t.Error("the text is lost")
		}
	})
}
