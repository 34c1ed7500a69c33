package audit

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/mod/sumdb/note"
)

const (
	keyFile    = "audit.key"
	newKeyFile = "audit.key.new" // the key, until the first head is in place
	headFile   = "audit.head"
	lockFile   = "audit.lock"

	lockPatience = 10 * time.Second
	lockRetry    = 5 * time.Millisecond

	restoreFile = "restore it from a backup, or see docs/audit.md on starting again"
)

// folder holds what is kept outside the database.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) lacks(name string) bool {
	_, err := os.Lstat(f.path(name))
	return errors.Is(err, fs.ErrNotExist)
}

// lock keeps out every other sealer, in this process or another.
func (f folder) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(f.path(lockFile))
	waiting, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, lockRetry); err != nil {
		if ctx.Err() == nil && waiting.Err() != nil {
			return nil, fmt.Errorf("another process has held %s for %s; if it is suspended, resume or end it", lock.Path(), lockPatience)
		}
		return nil, fmt.Errorf("lock the audit log: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// write replaces a file, whole and durably. The caller holds the lock.
func (f folder) write(name, text string) error { return cmp.Or(f.replace(name, text), f.sync()) }

// replace is write, but a power cut may bring the old file back.
func (f folder) replace(name, text string) error {
	const draft = "audit.tmp"
	file, err := os.OpenFile(f.path(draft), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(f.path(draft), f.path(name))
}

func (f folder) sync() error {
	dir, err := os.Open(string(f))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// signer reads a key. If the file still holds the known one, that saves parsing it.
func (f folder) signer(name string, known signer) (signer, error) {
	text, err := os.ReadFile(f.path(name))
	if err != nil {
		return signer{}, fmt.Errorf("the audit log's signing key is lost (%w); %s", err, restoreFile)
	}
	if known.private != nil && known.source == string(text) {
		return known, nil
	}
	s, err := parseSigner(string(text))
	if err != nil {
		return signer{}, fmt.Errorf("the signing key in %s is damaged; %s", f.path(name), restoreFile)
	}
	return s, nil
}

// head reads the head. If the file still holds the known one, that saves checking its signature.
func (f folder) head(key Key, known Head) (Head, error) {
	text, err := os.ReadFile(f.path(headFile))
	if err != nil {
		return Head{}, fmt.Errorf("the audit log's signed head is lost (%w); %s", err, restoreFile)
	}
	if known.key == key.text && known.note == string(text) {
		return known, nil
	}
	head, err := key.openHead(string(text))
	if err != nil {
		return Head{}, fmt.Errorf("the head in %s is not valid: %w; check the key, or %s", f.path(headFile), err, restoreFile)
	}
	return head, nil
}

// begin makes the key and the head of an empty log. The key takes its name last,
// so a crash on the way cannot be mistaken for the loss of either file.
func (f folder) begin() error {
	if f.lacks(newKeyFile) {
		private, _, err := note.GenerateKey(rand.Reader, keyName)
		if err != nil {
			return err
		}
		if err := f.write(newKeyFile, private+"\n"); err != nil {
			return err
		}
	}
	s, err := f.signer(newKeyFile, signer{})
	if err != nil {
		return err
	}
	head, err := s.signHead(&tree{})
	if err != nil {
		return err
	}
	if err := f.write(headFile, head.note); err != nil {
		return err
	}
	return cmp.Or(os.Rename(f.path(newKeyFile), f.path(keyFile)), f.sync())
}

// unused reports whether no log has ever been signed here, as far as the folder and the database show.
func (l *Log) unused(ctx context.Context) (bool, error) {
	if !l.dir.lacks(keyFile) || !l.dir.lacks(headFile) && l.dir.lacks(newKeyFile) || l.last.Load().note != "" {
		return false, nil
	}
	extent, err := l.store.AuditExtent(ctx)
	return err == nil && extent.Size == 0, err
}

// signer returns the signing key, which it makes on first use. The caller holds the lock.
func (l *Log) signer(ctx context.Context) (signer, error) {
	unused, err := l.unused(ctx)
	if unused {
		err = l.dir.begin()
	}
	if err != nil {
		return signer{}, fmt.Errorf("begin the audit log: %w", err)
	}
	s, err := l.dir.signer(keyFile, *l.key.Load())
	l.key.Store(&s)
	return s, err
}

// PublicKey returns the key that checks the log's heads and bundles.
func (l *Log) PublicKey() (string, error) {
	ctx := context.Background()
	unlock, err := l.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	s, err := l.signer(ctx)
	return s.text, err
}
