package vault

import (
	"context"
	"errors"
	"fmt"

	"github.com/reprise/reprise/storage"
)

// Proof shows whether a master key is a database's, and tells nothing about the key.
// It is empty if the database has never had one.
type Proof []byte

// ProofOf returns a database's.
func ProofOf(ctx context.Context, r storage.Reader) (Proof, error) {
	box, err := r.Sealed(ctx, witness)
	if errors.Is(err, storage.ErrNotFound) {
		err = nil
	}
	return box, err
}

// Check fails unless key, which came from source, is the database's.
func (p Proof) Check(key, source string) error {
	aead, err := newAEAD(key, source)
	if err != nil {
		return err
	}
	if _, err := (&Safe{aead: aead}).open(storage.Box{Name: witness, Data: p}); err != nil {
		return fmt.Errorf("the master key in %s is not the one that the data was encrypted with", source)
	}
	return nil
}
