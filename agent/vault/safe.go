package vault

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reprise/reprise/storage"
)

const (
	shortestKey = 32
	// witness names a value that shows whether a key is the database's.
	witness = "witness"
)

// Safe keeps values in the database, encrypted with the master key.
type Safe struct {
	store *storage.Store
	aead  cipher.AEAD
}

// OpenSafe uses the given master key or, if that is empty, the one in the file at
// path. It makes that file only for a database that has never had a key.
func OpenSafe(ctx context.Context, store *storage.Store, key, path string) (*Safe, error) {
	_, err := store.Sealed(ctx, witness)
	fresh := errors.Is(err, storage.ErrNotFound)
	if err != nil && !fresh {
		return nil, err
	}
	source := "REPRISE_MASTER_KEY"
	if key == "" {
		if key, err = readKey(path, fresh); err != nil {
			return nil, err
		}
		source = path
	}
	if len(key) < shortestKey {
		return nil, fmt.Errorf("the master key in %s is shorter than %d characters; make one with: openssl rand -base64 32", source, shortestKey)
	}
	s := &Safe{store: store}
	if s.aead, err = newAEAD(key); err != nil {
		return nil, err
	}
	if fresh {
		if err := store.Seal(ctx, witness, s.seal(witness, nil), false); err != nil {
			return nil, err
		}
	}
	if _, err := s.Get(ctx, witness); err != nil {
		return nil, fmt.Errorf("the master key in %s is not the one that this database was set up with; put that one back: %w", source, err)
	}
	return s, nil
}

func readKey(path string, create bool) (string, error) {
	if _, err := os.Stat(path); create && errors.Is(err, fs.ErrNotExist) {
		if err := createKey(path); err != nil {
			return "", fmt.Errorf("make the master key: %w", err)
		}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("this database needs its master key (%w); restore that file, or set REPRISE_MASTER_KEY to what it held", err)
	}
	return strings.TrimSpace(string(data)), nil
}

// createKey links a finished file into place, so that processes which start together agree on one key.
func createKey(path string) error {
	file, err := os.CreateTemp(filepath.Dir(path), "key")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = fmt.Fprintln(file, rand.Text()+rand.Text())
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func newAEAD(master string) (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, []byte(master), nil, "reprise safe", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// seal binds a value to its name, so that it cannot be moved to another row.
func (s *Safe) seal(name string, value []byte) []byte {
	return s.aead.Seal(nil, nil, value, []byte(name))
}

// Get returns a value, or nil if there is none.
func (s *Safe) Get(ctx context.Context, name string) ([]byte, error) {
	box, err := s.store.Sealed(ctx, name)
	if errors.Is(err, storage.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return s.aead.Open(nil, nil, box, []byte(name))
}

// Put stores a value.
func (s *Safe) Put(ctx context.Context, name string, value []byte) error {
	return s.store.Seal(ctx, name, s.seal(name, value), true)
}
