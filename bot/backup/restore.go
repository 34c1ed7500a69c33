package backup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/storage"
)

// staging holds the files of a restore until the whole archive has been read.
const staging = "restoring"

// Archive is a backup whose start has been read.
type Archive struct {
	Manifest
	in   *reader
	keys map[string][]byte
}

// Open reads the start of a backup, and checks that the given release can restore it.
func Open(r io.Reader, release string) (_ *Archive, err error) {
	a := &Archive{keys: map[string][]byte{}}
	if a.in, err = newReader(r); err != nil {
		return nil, err
	}
	if _, ok := a.in.next(manifestName); !ok {
		return nil, errForeign
	}
	manifest, err := a.in.read(maxSmall)
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(manifest, &a.Manifest) != nil && a.Format <= format {
		return nil, errForeign
	}
	if err := a.readableBy(release); err != nil {
		return nil, err
	}
	for name, ok := a.in.next(keysPart); ok; name, ok = a.in.next(keysPart) {
		if name != auditKey && name != auditHead && name != masterKey {
			return nil, a.in.stray()
		}
		if a.keys[name], err = a.in.read(maxSmall); err != nil {
			return nil, err
		}
	}
	if a.keys[auditKey] == nil || a.keys[auditHead] == nil {
		return nil, damaged(errors.New("it lacks the audit log's key or head"))
	}
	return a, nil
}

// Restored is what a restore has done.
type Restored struct {
	Contents
	Halted
}

// Restore fills the site's empty database, all or nothing, and leaves nothing there to run.
// It leaves out the rows of the tables in skip.
func (s Site) Restore(ctx context.Context, a *Archive, skip ...string) (done Restored, err error) {
	if !s.Store.Alone() {
		return done, errors.New("another Reprise process is using this data folder; stop it, or set REPRISE_DATA_DIR to a new folder")
	}
	done.Manifest = a.Manifest
	stage := filepath.Join(s.Dir, staging)
	err = s.Store.Load(ctx, func(load storage.Load) (err error) {
		defer os.RemoveAll(stage)
		if err := errors.Join(s.unpackKeys(a), os.RemoveAll(stage)); err != nil {
			return err
		}
		if done.Rows, err = a.loadTables(ctx, load, skip); err != nil {
			return err
		}
		if done.Files, err = a.unpack(ctx, stage); err != nil {
			return err
		}
		if done.Halted, err = halt(load, a.Made); err != nil {
			return err
		}
		// The files go first. If the commit then fails the database is still empty, and the restore can be repeated.
		return moveFiles(stage, s.Dir)
	})
	if errors.Is(err, storage.ErrNotEmpty) {
		return done, fmt.Errorf("%w; set REPRISE_DATA_DIR to a new folder, or REPRISE_DATABASE_URL to a new database", err)
	} else if err != nil {
		return done, fmt.Errorf("nothing was restored: %w", err)
	}
	if _, err = s.Audit.Seal(ctx); err == nil {
		_, err = s.Audit.Verify(ctx, audit.Trust{})
	}
	if err != nil {
		return done, fmt.Errorf("the data is restored, but its audit log does not verify: %w", err)
	}
	return done, nil
}

func (a *Archive) loadTables(ctx context.Context, load storage.Load, skip []string) (rows int, err error) {
	for name, ok := a.in.next(tablesPart); ok && ctx.Err() == nil; name, ok = a.in.next(tablesPart) {
		i := slices.IndexFunc(a.Tables, func(t storage.Table) bool { return t.Name == path.Dir(name) })
		if i < 0 {
			return 0, a.in.stray()
		}
		data, err := a.in.read(maxRows)
		if err != nil {
			return 0, err
		}
		if rows += bytes.Count(data, []byte("\n")); slices.Contains(skip, a.Tables[i].Name) {
			continue
		}
		if err := load.Insert(a.Tables[i], bytes.NewReader(data)); err != nil {
			return 0, fmt.Errorf("load %.80q: %w; if the backup is damaged, copy it again or use another", name, err)
		}
	}
	return rows, ctx.Err()
}

// unpack writes the keys and the rest of the archive to a folder.
func (a *Archive) unpack(ctx context.Context, dir string) (files int, err error) {
	for name, data := range a.keys {
		if err := writeFile(filepath.Join(dir, name), bytes.NewReader(data)); err != nil {
			return 0, err
		}
	}
	for name, ok := a.in.next(filesPart); ok; name, ok = a.in.next(filesPart) {
		if folder, _, within := strings.Cut(name, "/"); !within || !slices.Contains(folders, folder) {
			return 0, a.in.stray()
		}
		file := filepath.Join(dir, name)
		if err := writeFile(file, a.in.tar); err != nil {
			if _, ours := errors.AsType[*fs.PathError](err); !ours {
				err = damaged(err)
			}
			return 0, err
		}
		// Retention goes by a file's age.
		if err := errors.Join(os.Chtimes(file, a.in.entry.ModTime, a.in.entry.ModTime), ctx.Err()); err != nil {
			return 0, err
		}
		files++
	}
	return files, a.in.end()
}

func writeFile(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

func moveFiles(from, to string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o700)
		}
		return os.Rename(filepath.Join(from, name), filepath.Join(to, name))
	})
}
