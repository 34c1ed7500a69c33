package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/reprise/reprise/storage/record"
)

// maxLine is the longest line of a bundle, in bytes. A line holds the plan or one entry.
const maxLine = 64 << 20

// Evidence is what a bundle proves.
type Evidence struct {
	Head    Head
	Entries int64
	Filter  *Filter // how the entries were selected, unless they are those of Run
	Run     *Run
}

// CheckBundle checks a bundle against a key, and needs nothing else. An error names the line at fault.
func CheckBundle(r io.Reader, key Key) (Evidence, error) {
	c := checker{key: key}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	number, next := 0, c.header
	for lines.Scan() {
		line := lines.Bytes()
		switch number++; {
		case c.signed != nil:
			next = blank
		case number > 1 && bytes.HasPrefix(line, []byte("]")):
			next = c.note
		case number > 1:
			next = c.entry
		}
		if err := next(line); err != nil {
			return Evidence{}, fmt.Errorf("line %d: %w", number, err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return Evidence{}, fmt.Errorf("line %d: it is longer than %d MiB, so this is not a bundle", number+1, maxLine>>20)
	case err != nil:
		return Evidence{}, err
	case c.signed == nil:
		return Evidence{}, fmt.Errorf("it ends after %d lines, with no signature; export it again", number)
	}
	if err := c.finish(); err != nil {
		return Evidence{}, err
	}
	return c.Evidence, nil
}

type checker struct {
	Evidence
	key    Key
	plan   string
	sum    *tally
	comma  bool // ended the last entry
	signed *statement
}

// between decodes the JSON between two fixed texts, and returns it.
func between(line []byte, before, after string, into any) (_ []byte, ok bool) {
	line, starts := bytes.CutPrefix(line, []byte(before))
	line, ends := bytes.CutSuffix(line, []byte(after))
	return line, starts && ends && json.Unmarshal(line, into) == nil
}

func (c *checker) header(line []byte) (err error) {
	var h header
	text, ok := between(bytes.TrimPrefix(line, []byte("\uFEFF")), beforeHeader, afterHeader, &h)
	if !ok {
		return errors.New("this is not the start of a bundle; give the file as it was exported, without reformatting it")
	}
	if h.Format != bundleFormat {
		return fmt.Errorf("the format is %.40q, and this Reprise reads %s", h.Format, bundleFormat)
	}
	if c.Head, err = c.key.openHead(h.Head); err != nil {
		return fmt.Errorf("the head is not valid: %w", err)
	}
	c.Filter, c.plan, c.sum = h.Filter, h.Plan, newTally(text)
	if h.Run != nil {
		c.Run = newRun(*h.Run)
	}
	return nil
}

func (c *checker) entry(line []byte) error {
	if c.Entries > 0 && !c.comma {
		return errors.New("the line before lacks its comma")
	}
	line, c.comma = bytes.CutSuffix(line, []byte(","))
	var p proven
	if json.Unmarshal(line, &p) != nil {
		return errors.New("this is not an entry with its proof")
	}
	if tlog.CheckRecord(p.Proof, c.Head.Size, c.Head.root, p.Position, tlog.RecordHash(p.Entry)) != nil {
		return fmt.Errorf("entry %d is not in the signed log: it, or its proof, has been changed", p.Position)
	}
	c.Entries++
	c.sum.add(line)
	if c.Run == nil {
		return nil
	}
	var e record.Entry
	if err := json.Unmarshal(p.Entry, &e); err != nil {
		return fmt.Errorf("read entry %d: %w", p.Position, err)
	}
	c.Run.add(e)
	return nil
}

func (c *checker) note(line []byte) error {
	var signed string
	if _, ok := between(line, beforeNote, afterNote, &signed); !ok {
		return errors.New("this is not the bundle's signature")
	}
	text, err := c.key.open(signed)
	if err != nil {
		return fmt.Errorf("the bundle's own note is not valid: %w", err)
	}
	c.signed = &statement{}
	if _, err := fmt.Sscanf(text, statementText, &c.signed.count, &c.signed.header, &c.signed.entries); err != nil {
		return errors.New("this signature is not that of a bundle")
	}
	if c.signed.count != c.Entries {
		return fmt.Errorf("the signature covers %d entries, but the bundle holds %d", c.signed.count, c.Entries)
	}
	if c.comma {
		return errors.New("the line before has a stray comma")
	}
	return nil
}

func blank(line []byte) error {
	if len(bytes.Trim(line, " \t")) > 0 {
		return errors.New("text has been added after the signature")
	}
	return nil
}

// finish compares the lines with what was signed.
func (c *checker) finish() error {
	found := c.sum.statement()
	if !bytes.Equal(found.entries, c.signed.entries) {
		return fmt.Errorf("lines 2 to %d: entries have been swapped, reordered or respelt since they were signed", c.Entries+1)
	}
	if c.Run != nil && c.Run.Plan != "" {
		if err := c.Run.settle(c.plan); err != nil {
			return fmt.Errorf("line 1: %w", err)
		}
	}
	if !bytes.Equal(found.header, c.signed.header) {
		return errors.New("line 1: what the bundle says it holds has been changed since it was signed")
	}
	return nil
}
