package audit

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"io"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// A bundle is one JSON object, laid out so that it can be written and checked a line at a time:
//
//	{"bundle":HEADER,"entries":[
//	PROVEN,
//	PROVEN
//	],"signature":NOTE}
//
// The proofs show that each entry is in the log. The note signs the lines, which shows that none was dropped.
const (
	bundleFormat = "reprise-audit-bundle/1"
	beforeHeader = `{"bundle":`
	afterHeader  = `,"entries":[`
	beforeNote   = `],"signature":`
	afterNote    = `}`
)

// header says what a bundle holds: either the entries that Filter selects, or those of Run.
type header struct {
	Format string  `json:"format"`
	Head   string  `json:"head"`
	Filter *Filter `json:"filter,omitempty"`
	Run    *runID  `json:"run,omitempty"`
	Plan   string  `json:"plan,omitempty"` // the run's, in its normal form
}

// proven is an entry with the proof that the head covers it.
type proven struct {
	Position int64            `json:"position"`
	Entry    json.RawMessage  `json:"entry"`
	Proof    tlog.RecordProof `json:"proof"`
}

// statement is what a bundle's note says.
type statement struct {
	count           int64
	header, entries []byte // the SHA-256 of their lines
}

const statementText = bundleFormat + "\n%d\n%x\n%x\n"

func (s statement) String() string { return fmt.Sprintf(statementText, s.count, s.header, s.entries) }

// tally works out the statement of the lines that it is given.
type tally struct {
	header  [sha256.Size]byte
	entries hash.Hash
	count   int64
}

func newTally(header []byte) *tally {
	return &tally{header: sha256.Sum256(header), entries: sha256.New()}
}

func (t *tally) add(entry []byte) {
	t.count++
	t.entries.Write(entry)
	t.entries.Write([]byte{'\n'})
}

func (t *tally) statement() statement { return statement{t.count, t.header[:], t.entries.Sum(nil)} }

// WriteBundle writes the entries that match, with their proofs. It reads and
// checks the whole log, since its signature says that none is left out.
func (l *Log) WriteBundle(ctx context.Context, w io.Writer, f Filter) error {
	head, err := l.Seal(ctx)
	if err != nil {
		return err
	}
	return l.writeBundle(ctx, w, head, header{Filter: &f}, f.matches, storage.AuditSpan{To: head.Size})
}

// writeBundle writes the wanted entries of spans that are in order. After an error, what it has written has no signature.
func (l *Log) writeBundle(ctx context.Context, w io.Writer, head Head, h header, wanted func(record.Entry) bool, spans ...storage.AuditSpan) error {
	key, err := l.dir.signer(keyFile, signer{})
	if err != nil {
		return err
	}
	h.Format, h.Head = bundleFormat, head.note
	first, err := json.Marshal(h)
	if err != nil {
		return err
	}
	out, sum, hashes := bufio.NewWriter(w), newTally(first), l.hashes(ctx)
	fmt.Fprintf(out, "%s%s%s", beforeHeader, first, afterHeader) // out keeps an error for the next write
	separator := ""
	write := func(row storage.AuditRow, e record.Entry) error {
		if !wanted(e) {
			return nil
		}
		line, err := prove(row, head, hashes)
		if err != nil {
			return err
		}
		sum.add(line)
		_, err = fmt.Fprintf(out, "%s\n%s", separator, line)
		separator = ","
		return err
	}
	for _, span := range spans {
		if _, err := l.walkSigned(ctx, head, span, write); err != nil {
			return err
		}
	}
	signed, err := key.sign(sum.statement().String())
	if err != nil {
		return err
	}
	quoted, _ := json.Marshal(signed) // a string always can be
	fmt.Fprintf(out, "\n%s%s%s\n", beforeNote, quoted, afterNote)
	return out.Flush()
}

func prove(row storage.AuditRow, head Head, hashes tlog.HashReader) ([]byte, error) {
	proof, err := tlog.ProveRecord(head.Size, row.Position, hashes)
	if err != nil {
		return nil, err
	}
	if tlog.CheckRecord(proof, head.Size, head.root, row.Position, tlog.RecordHash(row.Body)) != nil {
		return nil, altered("entry %d does not lead to the signed root; `reprise audit verify` says more", row.Position)
	}
	return json.Marshal(proven{row.Position, row.Body, proof})
}
