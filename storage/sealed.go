package storage

import "context"

// Sealed returns an encrypted value.
func (r Reader) Sealed(ctx context.Context, name string) ([]byte, error) {
	return one(ctx, r.q, value[[]byte], `SELECT box FROM sealed WHERE name = $1`, name)
}

// Seal stores an encrypted value, in place of any of that name if replace is set.
func (s *Store) Seal(ctx context.Context, name string, box []byte, replace bool) error {
	return s.db.transact(ctx, func(t *transaction) error {
		_, err := t.exec(context.WithoutCancel(ctx), `
			INSERT INTO sealed (name, box) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET box = $2 WHERE $3`, name, box, replace)
		return err
	})
}
