package storage

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/reprise/reprise/storage/record"
)

// SourceID names a set of documents that are searched together.
type SourceID string

// KnowledgeSource is the size of a source. Its revision rises with each change.
type KnowledgeSource struct {
	ID                  SourceID
	Revision            int64
	Documents, Passages int
}

// Document is a file of a source.
type Document struct {
	Name     string
	Digest   record.Digest
	Passages int
}

// PassageID is never used twice.
type PassageID int64

// Passage is a piece of a document.
type Passage struct {
	ID                      PassageID
	Source                  SourceID
	Document, Heading, Text string
}

func passageColumns(p *Passage) []any {
	return []any{&p.ID, &p.Source, &p.Document, &p.Heading, &p.Text}
}

// KnowledgeSources lists the sources that hold a passage.
func (r Reader) KnowledgeSources(ctx context.Context) ([]KnowledgeSource, error) {
	return all(ctx, r.q, func(s *KnowledgeSource) []any { return []any{&s.ID, &s.Revision, &s.Documents, &s.Passages} },
		`SELECT source, revision, documents, passages FROM knowledge_sources WHERE passages > 0`)
}

// Documents lists a source's, by name.
func (r Reader) Documents(ctx context.Context, source SourceID) ([]Document, error) {
	return all(ctx, r.q, func(d *Document) []any { return []any{&d.Name, &d.Digest, &d.Passages} },
		`SELECT name, digest, passages FROM knowledge_documents WHERE source = $1 ORDER BY name`, source)
}

// Passages returns those that still exist, in no order.
func (s *Store) Passages(ctx context.Context, ids []PassageID) ([]Passage, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return all(ctx, s.q, passageColumns,
		`SELECT id, source, name, heading, text FROM knowledge_passages WHERE id IN (SELECT CAST(value AS BIGINT) FROM `+s.fullText().list("$1")+`)`, asJSON{ids})
}

// PutDocument replaces the document of that name. Of each passage it takes the heading and the text.
func (s *Store) PutDocument(ctx context.Context, source SourceID, name string, digest record.Digest, passages []Passage) error {
	pairs := make([][2]string, len(passages))
	for i, p := range passages {
		pairs[i] = [2]string{p.Heading, p.Text}
	}
	encoded, err := json.Marshal(pairs)
	if err != nil {
		return err
	}
	return s.revise(ctx, source, func(ctx context.Context, t *transaction) error {
		if err := dropDocument(ctx, t, source, name); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		if _, err := t.exec(ctx, `INSERT INTO knowledge_documents (source, name, digest, passages) VALUES ($1, $2, $3, $4)`, source, name, digest, len(pairs)); err != nil {
			return err
		}
		if _, err := t.exec(ctx, s.fullText().insert, source, name, string(encoded)); err != nil {
			return err
		}
		return resize(ctx, t, source, 1, len(pairs))
	})
}

// DeleteDocument removes a document, or fails with [ErrNotFound].
func (s *Store) DeleteDocument(ctx context.Context, source SourceID, name string) error {
	return s.revise(ctx, source, func(ctx context.Context, t *transaction) error { return dropDocument(ctx, t, source, name) })
}

// revise runs fn with the source's row locked, so that processes change a source in turn.
func (s *Store) revise(ctx context.Context, source SourceID, fn func(context.Context, *transaction) error) error {
	return s.db.transact(ctx, func(t *transaction) error {
		ctx := context.WithoutCancel(ctx)
		if _, err := t.exec(ctx, `
			INSERT INTO knowledge_sources (source, revision, documents, passages) VALUES ($1, 1, 0, 0)
			ON CONFLICT (source) DO UPDATE SET revision = knowledge_sources.revision + 1`, source); err != nil {
			return err
		}
		return fn(ctx, t)
	})
}

func dropDocument(ctx context.Context, t *transaction, source SourceID, name string) error {
	passages, err := one(ctx, t, value[int], `DELETE FROM knowledge_documents WHERE source = $1 AND name = $2 RETURNING passages`, source, name)
	if err != nil {
		return err
	}
	if _, err := t.exec(ctx, `DELETE FROM knowledge_passages WHERE source = $1 AND name = $2`, source, name); err != nil {
		return err
	}
	return resize(ctx, t, source, -1, -passages)
}

func resize(ctx context.Context, t *transaction, source SourceID, documents, passages int) error {
	_, err := t.exec(ctx, `UPDATE knowledge_sources SET documents = documents + $2, passages = passages + $3 WHERE source = $1`, source, documents, passages)
	return err
}
