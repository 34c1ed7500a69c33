// Package knowledge indexes documents and finds the passages that answer a question.
package knowledge

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reprise/reprise/agent/extract"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/ttl"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const (
	// maxText bounds the one transaction that stores a document, for which other writes to SQLite wait.
	maxText    = 4 << 20
	maxName    = 255
	maxUploads = 500 // of one channel
	// sizesLast is how long [Index.Has] may miss what another process has added.
	sizesLast = 5 * time.Second

	uploadPrefix = "uploads "
)

// Folder is a folder of documents, and the channels that the configuration names for it.
type Folder struct {
	Path     string
	Channels []record.ChannelID
}

// Embedder gives a vector for each text.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// Scope is a channel's uploads, and the folders whose channels Covers accepts.
type Scope struct {
	Channel record.ChannelID
	Covers  func(named []record.ChannelID) bool
}

// Source is a folder or an upload.
type Source struct {
	Name            string
	Uploaded        bool
	Files, Passages int
}

// Index is the knowledge of every channel.
type Index struct {
	store   *storage.Store
	folders []*folder
	meaning *meaning // nil for full text only
	scrub   func(string) string
	log     *slog.Logger

	sizes   *ttl.Cache[struct{}, sizes]
	syncing sync.Mutex
	running atomic.Bool   // Run has started
	looked  atomic.Bool   // at every folder, at least once
	added   chan struct{} // tells Run of an upload to embed
}

type sizes map[storage.SourceID]storage.KnowledgeSource

// New makes an index, and reads nothing yet. The embedder may be nil. All text goes through scrub before it is stored or embedded.
func New(store *storage.Store, folders []Folder, embedder Embedder, scrub func(string) string, log *slog.Logger) *Index {
	x := &Index{store: store, scrub: scrub, log: log, sizes: ttl.New[struct{}, sizes](sizesLast), added: make(chan struct{}, 1)}
	if embedder != nil {
		x.meaning = newMeaning(store, embedder, scrub)
	}
	for _, f := range folders {
		if abs, err := filepath.Abs(f.Path); err == nil {
			f.Path = abs
		}
		id := storage.SourceID("folder " + f.Path)
		if x.folder(id) == nil {
			x.folders = append(x.folders, &folder{id: id, path: f.Path})
		}
		known := x.folder(id)
		known.audiences = append(known.audiences, f.Channels)
	}
	return x
}

func (x *Index) folder(id storage.SourceID) *folder {
	if i := slices.IndexFunc(x.folders, func(f *folder) bool { return f.id == id }); i >= 0 {
		return x.folders[i]
	}
	return nil
}

func uploads(channel record.ChannelID) storage.SourceID {
	return storage.SourceID(uploadPrefix + channel)
}

// reach is the one judge of what a scope may see.
func (x *Index) reach(scope Scope) []storage.SourceID {
	var ids []storage.SourceID
	for _, f := range x.folders {
		if scope.Covers != nil && slices.ContainsFunc(f.audiences, scope.Covers) {
			ids = append(ids, f.id)
		}
	}
	return append(ids, uploads(scope.Channel))
}

func (x *Index) readSizes(ctx context.Context) (sizes, error) {
	list, err := x.store.KnowledgeSources(ctx)
	if err != nil {
		return nil, err
	}
	all := sizes{}
	for _, source := range list {
		all[source.ID] = source
	}
	return all, nil
}

// Has reports whether a folder or an upload is in scope.
func (x *Index) Has(ctx context.Context, scope Scope) bool {
	if len(x.reach(scope)) > 1 {
		return true
	}
	all, ok := x.sizes.Get(struct{}{})
	if !ok {
		var err error
		if all, err = x.readSizes(ctx); err != nil {
			return false // whatever the caller reads next reports it
		}
		x.sizes.Put(struct{}{}, all)
	}
	return all[uploads(scope.Channel)].Passages > 0
}

// Sources lists the folders in scope, and then the uploads.
func (x *Index) Sources(ctx context.Context, scope Scope) ([]Source, error) {
	all, err := x.readSizes(ctx)
	if err != nil {
		return nil, err
	}
	var list []Source
	for _, id := range x.reach(scope) {
		if f := x.folder(id); f != nil {
			list = append(list, Source{Name: f.name(), Files: all[id].Documents, Passages: all[id].Passages})
		}
	}
	documents, err := x.store.Documents(ctx, uploads(scope.Channel))
	for _, d := range documents {
		list = append(list, Source{Name: d.Name, Uploaded: true, Files: 1, Passages: d.Passages})
	}
	return list, err
}

// Add indexes an upload for a channel, in place of any of that name. [Index.Run] embeds it later.
func (x *Index) Add(ctx context.Context, channel record.ChannelID, name string, data []byte) (passages int, err error) {
	if name = x.scrub(name); !validName(name) || len(name) > maxName {
		return 0, fmt.Errorf("a file's name must be one line of 1 to %d bytes; rename it", maxName)
	}
	have, err := x.store.Documents(ctx, uploads(channel))
	if err != nil {
		return 0, err
	}
	if len(have) >= maxUploads && !slices.ContainsFunc(have, func(d storage.Document) bool { return d.Name == name }) {
		return 0, fmt.Errorf("this channel has %d uploads, which is the most; remove one, or keep them in a folder", maxUploads)
	}
	pieces, err := x.passages(ctx, name, data)
	if err != nil {
		return 0, err
	}
	if len(pieces) == 0 {
		return 0, fmt.Errorf("%s has no text; check that it is the right file", document.Quote(name))
	}
	if err := x.store.PutDocument(ctx, uploads(channel), name, record.DigestOf(data), pieces); err != nil {
		return 0, err
	}
	x.sizes.Forget(struct{}{})
	select {
	case x.added <- struct{}{}:
	default:
	}
	return len(pieces), nil
}

// Remove drops a channel's upload, or fails with [storage.ErrNotFound].
func (x *Index) Remove(ctx context.Context, channel record.ChannelID, name string) error {
	if !validName(name) {
		return storage.ErrNotFound
	}
	defer x.sizes.Forget(struct{}{})
	return x.store.DeleteDocument(ctx, uploads(channel), name)
}

func validName(name string) bool {
	return strings.TrimSpace(name) != "" && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

func (x *Index) passages(ctx context.Context, name string, data []byte) ([]storage.Passage, error) {
	text, err := extract.Text(ctx, name, data)
	if err != nil {
		return nil, err
	}
	var pieces []storage.Passage
	if len(text) <= maxText {
		pieces = split(x.scrub(text))
	}
	if len(text) > maxText || len(pieces) > maxPassages {
		return nil, fmt.Errorf("%s has more than %d MiB of text or %d passages; split it into several files", document.Quote(name), maxText>>20, maxPassages)
	}
	return pieces, nil
}
