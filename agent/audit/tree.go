package audit

import (
	"context"
	"errors"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/reprise/reprise/storage"
)

// tree is the right edge of a Merkle tree, which is all that it takes to extend it.
type tree struct {
	size int64
	edge [64]tlog.Hash // the last complete subtree of each height
}

// ReadHashes serves tlog, which asks only for the edge when it appends or finds the root.
func (t *tree) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		level, _ := tlog.SplitStoredHashIndex(index)
		hashes[i] = t.edge[level]
	}
	return hashes, nil
}

// add appends an entry and returns the hashes to store with it.
func (t *tree) add(body []byte) []byte {
	hashes, _ := tlog.StoredHashes(t.size, body, t) // only reading can fail
	t.size++
	stored := make([]byte, 0, len(hashes)*tlog.HashSize)
	for level, hash := range hashes {
		t.edge[level], stored = hash, append(stored, hash[:]...)
	}
	return stored
}

func (t *tree) root() tlog.Hash {
	root, _ := tlog.TreeHash(t.size, t) // only reading can fail
	return root
}

// storedHashes reads the hashes in the database, which count for nothing until they lead to a signed root.
type storedHashes struct {
	ctx   context.Context
	store *storage.Store
	known map[int64]tlog.Hash // the proofs of neighbours share most of theirs
}

const maxKnownHashes = 1 << 14

func (l *Log) hashes(ctx context.Context) *storedHashes {
	return &storedHashes{ctx, l.store, map[int64]tlog.Hash{}}
}

func (s *storedHashes) ReadHashes(indexes []int64) (hashes []tlog.Hash, err error) {
	if len(s.known) > maxKnownHashes {
		clear(s.known)
	}
	hashes = make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		hash, ok := s.known[index]
		if !ok {
			if hash, err = s.read(tlog.SplitStoredHashIndex(index)); err != nil {
				return nil, err
			}
			s.known[index] = hash
		}
		hashes[i] = hash
	}
	return hashes, nil
}

// read returns the hash of the nth subtree of a height, which is stored with its last entry.
func (s *storedHashes) read(level int, n int64) (tlog.Hash, error) {
	position := (n+1)<<level - 1
	stored, err := s.store.AuditHashes(s.ctx, position)
	switch {
	case errors.Is(err, storage.ErrNotFound):
		return tlog.Hash{}, missing(position, position+1)
	case err != nil:
		return tlog.Hash{}, err
	case len(stored) < (level+1)*tlog.HashSize:
		return tlog.Hash{}, altered("the hashes of entry %d have been changed", position)
	}
	return tlog.Hash(stored[level*tlog.HashSize:]), nil
}

// tree returns the tree of the first entries.
func (s *storedHashes) tree(size int64) (t *tree, err error) {
	t = &tree{size: size}
	for level := range t.edge {
		if n := size >> level; n&1 == 1 {
			if t.edge[level], err = s.read(level, n-1); err != nil {
				return nil, err
			}
		}
	}
	return t, nil
}

// tie checks that t is the start of the log that head signs, or all of it.
func (s *storedHashes) tie(t *tree, head Head) error {
	if t.size == 0 {
		return nil
	}
	proof, err := tlog.ProveTree(head.Size, t.size, s)
	if err == nil && tlog.CheckTree(proof, head.Size, head.root, t.size, t.root()) != nil {
		return rewritten(head)
	}
	return err
}
