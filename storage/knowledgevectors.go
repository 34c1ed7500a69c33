package storage

import (
	"context"
	"errors"
)

// Vector is a passage's embedding, in the caller's encoding.
type Vector struct {
	Passage PassageID
	Data    []byte
}

// Vectors returns all of a source's.
func (r Reader) Vectors(ctx context.Context, source SourceID) ([]Vector, error) {
	return all(ctx, r.q, func(v *Vector) []any { return []any{&v.Passage, &v.Data} },
		`SELECT passage, vector FROM knowledge_vectors JOIN knowledge_passages ON id = passage WHERE source = $1`, source)
}

// Unembedded lists a source's passages that have no vector.
func (r Reader) Unembedded(ctx context.Context, source SourceID) ([]PassageID, error) {
	return all(ctx, r.q, value[PassageID],
		`SELECT id FROM knowledge_passages WHERE source = $1 AND NOT EXISTS (SELECT 1 FROM knowledge_vectors WHERE passage = id)`, source)
}

// PutVectors stores those whose passages still exist and have none.
func (s *Store) PutVectors(ctx context.Context, source SourceID, vectors []Vector) error {
	return s.revise(ctx, source, func(ctx context.Context, t *transaction) error {
		for _, v := range vectors {
			if _, err := t.exec(ctx, `
				INSERT INTO knowledge_vectors (passage, vector) SELECT id, $2 FROM knowledge_passages WHERE id = $1
				ON CONFLICT (passage) DO NOTHING`, v.Passage, v.Data); err != nil {
				return err
			}
		}
		return nil
	})
}

const probeSetting = "knowledge probe"

// Probe returns what [Store.ResetVectors] last stored, if anything.
func (r Reader) Probe(ctx context.Context) ([]byte, error) {
	probe, err := one(ctx, r.q, body[[]byte], `SELECT value FROM settings WHERE name = $1`, probeSetting)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return probe, err
}

// ResetVectors deletes every vector, and keeps a probe by which to know the model that makes the next.
func (s *Store) ResetVectors(ctx context.Context, probe []byte) error {
	return s.db.transact(ctx, func(t *transaction) error {
		ctx := context.WithoutCancel(ctx)
		if _, err := t.exec(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`, probeSetting, asJSON{probe}); err != nil {
			return err
		}
		if _, err := t.exec(ctx, `UPDATE knowledge_sources SET revision = revision + 1`); err != nil {
			return err
		}
		_, err := t.exec(ctx, `DELETE FROM knowledge_vectors`)
		return err
	})
}
