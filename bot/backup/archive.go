// Package backup writes all that Reprise stores to one archive, and restores it to either database.
//
// An archive is a gzipped tar that holds, in this order:
//
//	manifest.json
//	keys/NAME                the audit log's head, its key encrypted, and the master key if it was asked for
//	tables/TABLE/N.jsonl     a stretch of rows, one JSON array a line
//	files/FOLDER/...         artifacts and the files of threads
package backup

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/storage"
)

const (
	format       = 2 // in format 1 the audit log's key is in clear
	manifestName = "manifest.json"
	keysPart     = "keys/"
	tablesPart   = "tables/"
	filesPart    = "files/"

	stretch  = 1 << 20   // bytes of rows after which an entry ends
	maxSmall = 1 << 20   // the manifest, or a key
	maxRows  = 256 << 20 // one entry of rows, which is far more than a stretch and the largest row
)

// folders lists those of the state folder that outlast a call or a run.
var folders = []string{"artifacts", "threads"}

// Manifest describes an archive.
type Manifest struct {
	Format  int             `json:"format"`
	Release string          `json:"release"`
	Schema  int64           `json:"schema"`
	Made    time.Time       `json:"made"`
	Proof   vault.Proof     `json:"proof,omitempty"`
	Tables  []storage.Table `json:"tables"`
}

func (m Manifest) readableBy(release string) error {
	tagged := func(version string) bool { return semver.IsValid(version) && !module.IsPseudoVersion(version) }
	switch {
	case m.Format < 1:
		return errForeign
	case m.Format > format, m.Schema > storage.SchemaVersion(), tagged(m.Release) && tagged(release) && semver.Compare(m.Release, release) > 0:
		return fmt.Errorf("the backup was made by a newer Reprise (%.60q, schema %d; this is %s, schema %d); restore it with that release or a later one",
			m.Release, m.Schema, release, storage.SchemaVersion())
	}
	return nil
}

var errForeign = errors.New("that is not a backup; give a file that `reprise backup` wrote")

func damaged(err error) error {
	return fmt.Errorf("the backup is damaged or cut short (%w); copy it again, or use another", err)
}

// reader steps through an archive's entries. After a failure it has no more, and err says why.
type reader struct {
	zip     *gzip.Reader
	tar     *tar.Reader
	entry   *tar.Header // nil at the end
	claimed bool
	err     error
}

func newReader(r io.Reader) (*reader, error) {
	zip, err := gzip.NewReader(r)
	if err != nil {
		return nil, errForeign
	}
	return &reader{zip: zip, tar: tar.NewReader(zip), claimed: true}, nil
}

// next moves to the next entry if its name has the prefix, and returns the rest of the name.
func (r *reader) next(prefix string) (name string, ok bool) {
	if r.claimed {
		r.entry, r.err = r.tar.Next()
		r.claimed = false
	}
	if r.err != nil || r.entry.Typeflag != tar.TypeReg || !fs.ValidPath(r.entry.Name) {
		return "", false
	}
	name, r.claimed = strings.CutPrefix(r.entry.Name, prefix)
	return name, r.claimed
}

// read returns the whole of the entry in hand.
func (r *reader) read(limit int64) ([]byte, error) {
	if r.entry.Size > limit {
		return nil, damaged(fmt.Errorf("%.80q is over %d MiB", r.entry.Name, limit>>20))
	}
	data := make([]byte, r.entry.Size)
	if _, err := io.ReadFull(r.tar, data); err != nil {
		return nil, damaged(err)
	}
	return data, nil
}

func (r *reader) stray() error {
	return damaged(fmt.Errorf("%.80q does not belong in it", r.entry.Name))
}

// end checks that no entry is left, and that the checksum holds.
func (r *reader) end() error {
	switch {
	case r.err == nil:
		return r.stray()
	case !errors.Is(r.err, io.EOF):
		return damaged(r.err)
	}
	if _, err := io.Copy(io.Discard, r.zip); err != nil { //nolint:gosec // nothing is kept
		return damaged(err)
	}
	return nil
}
