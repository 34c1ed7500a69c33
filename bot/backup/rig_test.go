package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/reprise/reprise/adapters/matrix"
	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/storage"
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

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want one with %q", err, want)
	}
}

func newSite(t testing.TB, url string) Site {
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	store := must(storage.Open(t.Context(), storage.Config{Dir: dir, URL: url, Log: log}))
	t.Cleanup(func() { _ = store.Close() })
	db, dialect, err := store.Lend()
	check(errors.Join(err, matrix.Migrate(t.Context(), db, dialect), db.Close()))
	return Site{Store: store, Audit: audit.New(store, dir, log), Dir: dir, Release: "v1.2.0"}
}

func (s Site) restore(t testing.TB, data []byte) error {
	a, err := Open(bytes.NewReader(data), s.Release)
	if err == nil {
		_, err = s.Restore(t.Context(), a)
	}
	return err
}

func (s Site) backUp(t testing.TB, withKey bool) []byte {
	var data bytes.Buffer
	must(s.Write(t.Context(), &data, withKey))
	return data.Bytes()
}

// fixtures has one backup for each schema that was released, oldest first. None is ever replaced.
func fixtures() (archives [][]byte) {
	for _, file := range must(os.ReadDir("testdata")) {
		if strings.HasSuffix(file.Name(), ".tar.gz") {
			archives = append(archives, must(os.ReadFile("testdata/"+file.Name())))
		}
	}
	return archives
}

func latest() []byte {
	all := fixtures()
	return all[len(all)-1]
}

func unpack(data []byte) (entries []entry) {
	for in := tar.NewReader(must(gzip.NewReader(bytes.NewReader(data)))); ; {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			return entries
		}
		check(err)
		entries = append(entries, entry{header.Name, must(io.ReadAll(in))})
	}
}

func pack(entries []entry) []byte {
	var data bytes.Buffer
	zip := gzip.NewWriter(&data)
	w := writer{tar: tar.NewWriter(zip)}
	check(errors.Join(w.add(entries...), w.tar.Close(), zip.Close()))
	return data.Bytes()
}

// edited is an archive with a text replaced in its manifest.
func edited(data []byte, old, replacement string) []byte {
	entries := unpack(data)
	entries[0].data = bytes.Replace(entries[0].data, []byte(old), []byte(replacement), 1)
	return pack(entries)
}
