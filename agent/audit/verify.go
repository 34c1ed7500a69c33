package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// Trust is what a checker brings from outside the server. Both parts are optional.
type Trust struct {
	Key  *Key    // used instead of the folder's
	Head *string // copied earlier; the log must extend it
}

// Verdict describes a log that holds.
type Verdict struct {
	Key      Key
	Signed   int64 // entries that a head covers
	Unsigned int64 // entries after those
	Copy     *Head // the head that the checker brought
	HeadLost bool  // the folder has no head, so only Copy was checked
}

// Verify reads the whole log and checks it against its signed head. It writes nothing.
func (l *Log) Verify(ctx context.Context, trust Trust) (Verdict, error) {
	v, heads, err := l.trusted(ctx, trust)
	if err != nil {
		return Verdict{}, err
	}
	// The heads were read first, so a sealer at work can only have added rows.
	extent, err := l.store.AuditExtent(ctx)
	if err != nil {
		return Verdict{}, err
	}
	slices.SortFunc(heads, func(a, b Head) int { return cmp.Compare(a.Size, b.Size) })
	t := &tree{}
	for _, head := range heads {
		if err := l.walk(ctx, t, min(head.Size, extent.Size), nil); err != nil {
			return Verdict{}, err
		}
		if err := reaches(extent, head); err != nil {
			return Verdict{}, err
		}
		if t.root() != head.root {
			return Verdict{}, rewritten(head)
		}
	}
	v.Signed, v.Unsigned = t.size, extent.Size-t.size+extent.Pending
	return v, l.walk(ctx, t, extent.Size, nil)
}

// trusted finds the key, and the heads that it has signed.
func (l *Log) trusted(ctx context.Context, trust Trust) (v Verdict, heads []Head, err error) {
	if trust.Key != nil {
		v.Key = *trust.Key
	} else if v.Key, err = l.ownKey(ctx); err != nil {
		return v, nil, err
	}
	if trust.Head != nil {
		copied, err := v.Key.openHead(*trust.Head)
		if err != nil {
			return v, nil, fmt.Errorf("the copy of the head is not valid: %w", err)
		}
		v.Copy, heads = &copied, []Head{copied}
		if v.HeadLost = l.dir.lacks(headFile); v.HeadLost {
			return v, heads, nil
		}
	}
	head, err := l.dir.head(v.Key, Head{})
	return v, append(heads, head), err
}

func (l *Log) ownKey(ctx context.Context) (Key, error) {
	unused, err := l.unused(ctx)
	if err != nil {
		return Key{}, err
	}
	if unused {
		return Key{}, fmt.Errorf("no audit log has been signed in %s; if you expected one, check REPRISE_DATA_DIR and REPRISE_DATABASE_URL", l.dir)
	}
	s, err := l.dir.signer(keyFile, signer{})
	return s.Key, err
}
