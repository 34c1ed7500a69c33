// Package knowledge indexes documents and finds the passages that answer a question.
package knowledge

import (
	"context"
	"log/slog"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Folder is a folder of documents, and the channels that it names.
type Folder struct {
	Path     string
	Channels []record.ChannelID
}

// Embedder gives a vector for each text.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// Scope is a channel's uploads, and the folders that Covers accepts.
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

// Index is all knowledge.
type Index struct{}

// New makes an index.
func New(store *storage.Store, folders []Folder, embedder Embedder, scrub func(string) string, log *slog.Logger) *Index {
	return &Index{}
}

// Run keeps the index up to date.
func (x *Index) Run(ctx context.Context) error { <-ctx.Done(); return nil }

// Sync brings the index up to date.
func (x *Index) Sync(ctx context.Context) error { return nil }

// Add indexes an upload.
func (x *Index) Add(ctx context.Context, channel record.ChannelID, name string, data []byte) (passages int, err error) {
	return 0, nil
}

// Remove drops an upload.
func (x *Index) Remove(ctx context.Context, channel record.ChannelID, name string) error {
	return storage.ErrNotFound
}

// Sources lists what is in scope.
func (x *Index) Sources(ctx context.Context, scope Scope) ([]Source, error) { return nil, nil }

// Has reports whether anything is in scope.
func (x *Index) Has(ctx context.Context, scope Scope) bool { return false }

// Tool is knowledge_search.
func (x *Index) Tool(scope Scope) *tool.Tool {
	type args struct {
		Query string `json:"query"`
	}
	return tool.Typed(tool.Spec{Name: "knowledge_search", Description: "Search.", Effect: record.EffectRead},
		func(context.Context, tool.Call, args) (struct{}, error) { return struct{}{}, nil })
}
