package storage

import "context"

// Box is an encrypted value.
type Box struct {
	Name string
	Data []byte
}

// Sealed returns an encrypted value.
func (r Reader) Sealed(ctx context.Context, name string) ([]byte, error) {
	return one(ctx, r.q, value[[]byte], `SELECT box FROM sealed WHERE name = $1`, name)
}

// Boxes returns the encrypted values whose names start with prefix.
func (r Reader) Boxes(ctx context.Context, prefix string) ([]Box, error) {
	return all(ctx, r.q, func(b *Box) []any { return []any{&b.Name, &b.Data} },
		`SELECT name, box FROM sealed WHERE SUBSTR(name, 1, LENGTH($1)) = $1 ORDER BY name`, prefix)
}

// Seal stores an encrypted value, in place of any of that name if replace is set.
func (tx *Tx) Seal(b Box, replace bool) error {
	return tx.exec(`INSERT INTO sealed (name, box) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET box = $2 WHERE $3`, b.Name, b.Data, replace)
}

// Discard deletes an encrypted value.
func (tx *Tx) Discard(name string) error { return tx.exec(`DELETE FROM sealed WHERE name = $1`, name) }
