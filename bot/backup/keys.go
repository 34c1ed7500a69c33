package backup

import (
	"bytes"
	"crypto/cipher"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reprise/reprise/agent/vault"
)

// The names of the keys, in the state folder and in an archive.
const (
	auditHead = "audit.head"
	auditKey  = "audit.key"
	masterKey = "master.key"
)

// KeyFile is where the master key is, unless the site has been given one.
func (s Site) KeyFile() string { return filepath.Join(s.Dir, masterKey) }

// key returns the site's master key, and where it is.
func (s Site) key() (key, source string, err error) {
	if s.MasterKey != "" {
		return s.MasterKey, "REPRISE_MASTER_KEY", nil
	}
	data, err := os.ReadFile(s.KeyFile())
	return strings.TrimSpace(string(data)), s.KeyFile(), err
}

// envelope encrypts the audit log's key, with which whoever found an archive could sign false evidence.
func envelope(master string) (cipher.AEAD, error) { return vault.Cipher(master, "reprise backup") }

// packKeys returns an archive's entries for the keys.
func (s Site) packKeys(proof vault.Proof, withMaster bool) ([]entry, error) {
	master, source, err := s.key()
	if err == nil {
		err = proof.Check(master, source)
	}
	if err != nil {
		return nil, fmt.Errorf("a backup needs the master key (%w); set REPRISE_DATA_DIR and REPRISE_MASTER_KEY as the server has them", err)
	}
	aead, err := envelope(master)
	if err != nil {
		return nil, err
	}
	if _, err := s.Audit.PublicKey(); err != nil { // which makes both files, if nothing has been signed yet
		return nil, err
	}
	key, noKey := os.ReadFile(filepath.Join(s.Dir, auditKey))
	head, noHead := os.ReadFile(filepath.Join(s.Dir, auditHead))
	if err := errors.Join(noKey, noHead); err != nil {
		return nil, fmt.Errorf("the audit log could not be verified without its key and head (%w); see docs/audit.md", err)
	}
	entries := []entry{{keysPart + auditKey, aead.Seal(nil, nil, key, nil)}, {keysPart + auditHead, head}}
	if withMaster {
		entries = append(entries, entry{keysPart + masterKey, []byte(master + "\n")})
	}
	return entries, nil
}

// unpackKeys leaves the archive's keys as they are to be written. It sees to it that
// the restored secrets can be read, and that no other installation's key is replaced.
func (s Site) unpackKeys(a *Archive) error {
	master, err := s.keyFor(a)
	if err != nil {
		return err
	}
	if a.Format > 1 {
		aead, err := envelope(master)
		if err != nil {
			return err
		}
		if a.keys[auditKey], err = aead.Open(nil, nil, a.keys[auditKey], nil); err != nil {
			return damaged(fmt.Errorf("%s: %w", auditKey, err))
		}
	}
	if present, err := os.ReadFile(filepath.Join(s.Dir, auditKey)); err == nil && !bytes.Equal(present, a.keys[auditKey]) {
		return fmt.Errorf("%s holds the key of another audit log; set REPRISE_DATA_DIR to a new folder", s.Dir)
	}
	return nil
}

// keyFor returns an archive's master key: the site's if that has one, or else the one in the archive.
func (s Site) keyFor(a *Archive) (string, error) {
	key, source, err := s.key()
	switch {
	case err == nil:
		delete(a.keys, masterKey) // it stays where the operator keeps it
	case !errors.Is(err, fs.ErrNotExist):
		return "", err
	case a.keys[masterKey] == nil:
		return "", fmt.Errorf("the backup needs its master key, which is not in it; copy the old state/%s to %s, or set REPRISE_MASTER_KEY", masterKey, source)
	default:
		key, source = strings.TrimSpace(string(a.keys[masterKey])), "the backup"
	}
	if err := a.Proof.Check(key, source); err != nil {
		return "", fmt.Errorf("%w; use the key that was in force on %s", err, a.Made.Format(timeLayout))
	}
	return key, nil
}
