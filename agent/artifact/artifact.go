// Package artifact keeps what is too large to pass through a model or a row: tables, images and exports.
// Each is a file that is named by its content, within one channel.
package artifact

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/storage/record"
)

// Kind says what an artifact holds.
type Kind string

// The kinds.
const (
	Table Kind = "table" // as package table writes it
	Image Kind = "image" // a PNG
	File  Kind = "file"  // anything else
)

// Ref names an artifact, as in "table:" and half of a SHA-256.
type Ref string

const refPattern = `(table|image|file):[0-9a-f]{32}`

var refForm, refWithin = lazy.Regexp(`^` + refPattern + `$`), lazy.Regexp(refPattern)

// Kind is empty if r is not a reference.
func (r Ref) Kind() Kind {
	if !refForm().MatchString(string(r)) {
		return ""
	}
	kind, _, _ := strings.Cut(string(r), ":")
	return Kind(kind)
}

// Stores holds every channel's artifacts.
type Stores Store

// Of returns one channel's.
func (s Stores) Of(channel record.ChannelID) Store {
	return Store{Dir: filepath.Join(s.Dir, string(record.DigestOf([]byte(channel))[:32])), Scrub: s.Scrub}
}

// Store holds one channel's artifacts.
type Store struct {
	Dir string // made on first use
	// Scrub, if not nil, masks the secrets in what is written to a table.
	Scrub func(string) string
}

func (s Store) path(ref Ref) string {
	return filepath.Join(s.Dir, strings.Replace(string(ref), ":", "-", 1))
}

// Open returns an artifact's content. Its errors are words for a person or a model.
func (s Store) Open(ref Ref) (*os.File, error) {
	if ref.Kind() == "" {
		return nil, fmt.Errorf("%.80q is not a reference; pass one exactly as a tool returned it", ref)
	}
	file, err := os.Open(s.path(ref))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("this channel has no %s, or it was removed under the retention policy; run the call that made it again", ref)
	}
	return file, err
}

// Read returns the whole of an artifact.
func (s Store) Read(ref Ref) ([]byte, error) {
	file, err := s.Open(ref)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// Renew has retention count the artifacts that a text names as made at a time.
func (s Store) Renew(text string, at time.Time) {
	for _, ref := range refWithin().FindAllString(text, -1) {
		_ = s.renew(Ref(ref), at) // it may name one that there never was
	}
}

func (s Store) renew(ref Ref, at time.Time) error { return os.Chtimes(s.path(ref), at, at) }

// Put stores what write produces, durably. Each Write is scrubbed by itself, so none may end inside a value.
func (s Store) Put(kind Kind, write func(io.Writer) error) (Ref, error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(s.Dir, "partial")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	w := &writer{out: bufio.NewWriter(file), hash: sha256.New()}
	if kind == Table {
		w.scrub = s.Scrub
	}
	if err := write(w); err != nil {
		return "", err
	}
	ref := Ref(fmt.Sprintf("%s:%x", kind, w.hash.Sum(nil)[:16]))
	if s.renew(ref, time.Now()) == nil {
		return ref, nil
	}
	if err := errors.Join(w.out.Flush(), file.Sync()); err != nil {
		return "", err
	}
	if err := os.Rename(file.Name(), s.path(ref)); err != nil {
		return "", err
	}
	dir, err := os.Open(s.Dir)
	if err != nil {
		return "", err
	}
	return ref, errors.Join(dir.Sync(), dir.Close())
}

type writer struct {
	out   *bufio.Writer
	hash  hash.Hash
	scrub func(string) string
}

func (w *writer) Write(p []byte) (int, error) {
	clean := p
	if w.scrub != nil {
		clean = []byte(w.scrub(string(p)))
	}
	w.hash.Write(clean)
	_, err := w.out.Write(clean)
	return len(p), err
}
