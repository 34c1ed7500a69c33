package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/storage"
)

// Site is one installation.
type Site struct {
	Store     *storage.Store
	Audit     *audit.Log
	Dir       string // the state folder
	MasterKey string // empty for the file in Dir
	Release   string
}

// Contents counts what an archive holds.
type Contents struct {
	Manifest
	Rows, Files int
}

// Write streams a backup while servers go on working.
//
// The order makes it consistent: the signed head is read before the rows, so
// that they reach it, and the files after, since a file is stored before a row names it.
func (s Site) Write(ctx context.Context, to io.Writer, withKey bool) (Contents, error) {
	zip, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // the level is valid
	w := &writer{tar: tar.NewWriter(zip)}
	proof, err := vault.ProofOf(ctx, s.Store.Reader)
	if err != nil {
		return Contents{}, err
	}
	keys, err := s.packKeys(proof, withKey)
	if err != nil {
		return Contents{}, err
	}
	err = s.Store.Snapshot(ctx, func(snapshot storage.Snapshot) error {
		w.Manifest = Manifest{Format: format, Release: s.Release, Schema: storage.SchemaVersion(), Made: time.Now().UTC(), Proof: proof, Tables: snapshot.Tables}
		manifest, _ := json.Marshal(w.Manifest) // nothing in it can fail to encode
		if err := w.add(append([]entry{{manifestName, manifest}}, keys...)...); err != nil {
			return err
		}
		for _, table := range snapshot.Tables {
			if err := w.table(ctx, snapshot, table); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = w.files(ctx, s.Dir)
	}
	if err != nil { // with no end, what has been written cannot pass for a backup
		return Contents{}, err
	}
	return w.Contents, errors.Join(w.tar.Close(), zip.Close())
}

type entry struct {
	name string
	data []byte
}

type writer struct {
	Contents
	tar *tar.Writer
}

func (w *writer) add(entries ...entry) error {
	for _, e := range entries {
		if err := w.tar.WriteHeader(&tar.Header{Name: e.name, Size: int64(len(e.data)), Mode: 0o600, ModTime: w.Made}); err != nil {
			return err
		}
		if _, err := w.tar.Write(e.data); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) table(ctx context.Context, snapshot storage.Snapshot, table storage.Table) error {
	var rows []byte
	written := 0
	flush := func() error {
		written++
		err := w.add(entry{fmt.Sprintf("%s%s/%06d.jsonl", tablesPart, table.Name, written), rows})
		rows = rows[:0]
		return err
	}
	err := snapshot.Rows(ctx, table, func(row []byte) error {
		w.Rows++
		if rows = append(append(rows, row...), '\n'); len(rows) < stretch {
			return nil
		}
		return flush()
	})
	if err != nil || len(rows) == 0 {
		return err
	}
	return flush()
}

func (w *writer) files(ctx context.Context, dir string) error {
	state := os.DirFS(dir)
	for _, folder := range folders {
		err := fs.WalkDir(state, folder, func(name string, d fs.DirEntry, err error) error {
			if err == nil && d.Type().IsRegular() {
				err = w.file(state, name)
			}
			if errors.Is(err, fs.ErrNotExist) { // it was a draft, or retention has just removed it
				return nil
			}
			return errors.Join(err, ctx.Err())
		})
		if err != nil {
			return fmt.Errorf("copy the folder %s: %w", folder, err)
		}
	}
	return nil
}

func (w *writer) file(state fs.FS, name string) error {
	file, err := state.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := w.tar.WriteHeader(&tar.Header{Name: filesPart + name, Size: info.Size(), Mode: 0o600, ModTime: info.ModTime()}); err != nil {
		return err
	}
	w.Files++
	if _, err = io.CopyN(w.tar, file, info.Size()); errors.Is(err, io.EOF) {
		return fmt.Errorf("%s was rewritten while it was read; try again", name)
	}
	return err
}
