package vault

import (
	"cmp"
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
	"github.com/reprise/reprise/storage/record"
)

const (
	shortestKey = 32
	// witness names a value that shows whether a key is the database's.
	witness = "witness"
	// nextKey ends the name of the key file that a rotation is moving to.
	nextKey = ".next"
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
	s := &Safe{store: store}
	if s.aead, err = newAEAD(key, source); err != nil {
		return nil, err
	}
	if fresh {
		if err := store.Administer(ctx, "", func(tx *storage.Tx) error { return tx.Seal(s.seal(witness, nil), false) }); err != nil {
			return nil, err
		}
	}
	if _, err := s.Get(ctx, witness); err != nil {
		if _, cutOff := os.Stat(path + nextKey); cutOff == nil && source == path { // a rotation committed, and then died
			if s, err := OpenSafe(ctx, store, "", path+nextKey); err == nil {
				return s, os.Rename(path+nextKey, path)
			}
		}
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

func newAEAD(master, source string) (cipher.AEAD, error) {
	if len(master) < shortestKey {
		return nil, fmt.Errorf("the master key in %s is shorter than %d characters; make one with: openssl rand -base64 32", source, shortestKey)
	}
	return Cipher(master, "reprise safe")
}

// Cipher derives from the master key a cipher for one purpose.
func Cipher(master, purpose string) (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, []byte(master), nil, purpose, 32)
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
func (s *Safe) seal(name string, value []byte) storage.Box {
	return storage.Box{Name: name, Data: s.aead.Seal(nil, nil, value, []byte(name))}
}

func (s *Safe) open(b storage.Box) ([]byte, error) {
	return s.aead.Open(nil, nil, b.Data, []byte(b.Name))
}

// Get returns a value, or nil if there is none.
func (s *Safe) Get(ctx context.Context, name string) ([]byte, error) {
	return s.get(ctx, s.store.Reader, name)
}

func (s *Safe) get(ctx context.Context, r storage.Reader, name string) ([]byte, error) {
	data, err := r.Sealed(ctx, name)
	if errors.Is(err, storage.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return s.open(storage.Box{Name: name, Data: data})
}

// Put stores a value.
func (s *Safe) Put(ctx context.Context, name string, value []byte) error {
	return s.store.Administer(ctx, "", func(tx *storage.Tx) error { return tx.Seal(s.seal(name, value), true) })
}

// Rotate encrypts everything again under the given key or, if that is empty, under a new one
// that replaces the file at path. The safe must not be used afterwards.
func (s *Safe) Rotate(ctx context.Context, key, path string, by record.UserID) (err error) {
	if !s.store.Alone() {
		return errors.New("another Reprise process is running, and would go on with the old key; stop it first")
	}
	inFile := key == ""
	if inFile {
		if key, err = readKey(path+nextKey, true); err != nil {
			return err
		}
	}
	next := &Safe{store: s.store}
	if next.aead, err = newAEAD(key, "REPRISE_NEW_MASTER_KEY"); err != nil {
		return err
	}
	err = s.store.Administer(ctx, "", func(tx *storage.Tx) error {
		boxes, err := tx.Boxes(ctx, "")
		for _, box := range boxes {
			value, unreadable := s.open(box)
			err = cmp.Or(err, unreadable, tx.Seal(next.seal(box.Name, value), true))
		}
		return cmp.Or(err, tx.Audit(record.Entry{Kind: record.EntrySecret, By: by, Reason: "Rotated the master key."}))
	})
	if err == nil && inFile {
		err = os.Rename(path+nextKey, path)
	}
	return err
}
