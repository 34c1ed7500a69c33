package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/extract"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const (
	maxFiles = 50_000 // of one folder
	maxPath  = 1024
	// Run waits for minPause, or restRatio times as long as a look at the folders took, up to maxPause.
	minPause  = 10 * time.Second
	maxPause  = 5 * time.Minute
	restRatio = 500

	stale = "knowledge is not up to date"
)

// extensions keeps keys, configuration and code out of the index.
var extensions = []string{".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".adoc", ".html", ".htm", ".xhtml", ".pdf"}

type folder struct {
	id        storage.SourceID
	path      string
	audiences [][]record.ChannelID // one for each time that it is configured
	// seen is the files as they were when this process last stored them; nil before that.
	// Times differ between replicas, so the database holds digests instead.
	seen map[string]stamp
}

type stamp struct {
	size, modified int64
	mode           fs.FileMode
}

// name does not tell a channel where the folder lies.
func (f *folder) name() string { return filepath.Base(f.path) }

// Run keeps the index up to date until ctx ends. It logs what fails and tries again.
func (x *Index) Run(ctx context.Context) error {
	x.running.Store(true)
	reported := ""
	for {
		walked, err := x.sync(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err == nil {
			reported = ""
		} else if err.Error() != reported {
			reported = err.Error()
			x.log.Warn(stale, "error", x.scrub(reported))
		}
		var again <-chan time.Time
		if len(x.folders) > 0 || err != nil {
			again = time.After(min(max(minPause, restRatio*walked), maxPause))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-again:
		case <-x.added:
		}
	}
}

// Sync brings the index up to date. A file that cannot be read is logged and left out.
func (x *Index) Sync(ctx context.Context) error {
	_, err := x.sync(ctx)
	return err
}

func (x *Index) sync(ctx context.Context) (walked time.Duration, err error) {
	x.syncing.Lock()
	defer x.syncing.Unlock()
	for _, f := range x.folders {
		start := time.Now()
		files, failure := list(f.path)
		walked += time.Since(start)
		if failure != nil { // its passages stay, since it may only be unmounted
			failure = fmt.Errorf("read the folder %s; mend it, or `knowledge` in the configuration: %w", f.path, failure)
		} else if f.seen == nil || !maps.Equal(files, f.seen) {
			failure = x.update(ctx, f, files)
		}
		err = errors.Join(err, failure)
	}
	if ctx.Err() == nil {
		x.looked.Store(true)
	}
	if x.meaning != nil {
		err = errors.Join(err, x.embed(ctx))
	}
	return walked, err
}

// list finds a folder's documents. It passes over hidden names, and links that lead to folders or outside.
func list(dir string) (map[string]stamp, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files := map[string]stamp{}
	return files, fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case name == ".":
			return err
		case err != nil || strings.HasPrefix(d.Name(), ".") || d.Name() == "node_modules" || !validName(name) || len(name) > maxPath:
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		case d.Name() != "README" && !slices.Contains(extensions, strings.ToLower(path.Ext(name))):
			return nil
		}
		info, err := d.Info()
		if d.Type() == fs.ModeSymlink {
			info, err = root.Stat(name)
		}
		if err == nil && info.Mode().IsRegular() {
			files[name] = stamp{info.Size(), info.ModTime().UnixNano(), info.Mode()}
		}
		if len(files) > maxFiles {
			return fmt.Errorf("it has more than %d documents", maxFiles)
		}
		return nil
	})
}

func (x *Index) update(ctx context.Context, f *folder, files map[string]stamp) error {
	documents, err := x.store.Documents(ctx, f.id)
	if err != nil {
		return err
	}
	stored := map[string]record.Digest{}
	for _, d := range documents {
		if _, exists := files[d.Name]; exists {
			stored[d.Name] = d.Digest
		} else if err := x.drop(ctx, f, d.Name); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if files[name] != f.seen[name] {
			if err := x.refresh(ctx, f, name, stored[name]); err != nil {
				return err
			}
		}
	}
	f.seen = files
	return nil
}

func (x *Index) refresh(ctx context.Context, f *folder, name string, stored record.Digest) error {
	data, err := read(f.path, name)
	digest := record.DigestOf(data)
	if err == nil && digest == stored {
		return nil
	}
	var pieces []storage.Passage
	if err == nil {
		pieces, err = x.passages(ctx, name, data)
	}
	if ctx.Err() != nil { // which says nothing about the file
		return ctx.Err()
	}
	if err != nil {
		x.log.Warn("a file is left out of knowledge", "folder", f.path, "error", err)
		return x.drop(ctx, f, name)
	}
	return x.store.PutDocument(ctx, f.id, name, digest, pieces)
}

func (x *Index) drop(ctx context.Context, f *folder, name string) error {
	if err := x.store.DeleteDocument(ctx, f.id, name); !errors.Is(err, storage.ErrNotFound) {
		return err
	}
	return nil
}

// read reads enough of a file for [extract.Text] to read or refuse it.
func read(dir, name string) ([]byte, error) {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, extract.MaxBytes+1))
}
