package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"path"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/replay"
	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const (
	cellLength = 300
	notesShown = 10
)

// file sends an artifact, a table as CSV.
func (s scene) file(f record.File) chat.Card {
	ref, file := artifact.Ref(f.Artifact), &chat.File{Name: f.Name}
	write := func(w io.Writer, r io.Reader) error { _, err := io.Copy(w, r); return err }
	switch ref.Kind() {
	case artifact.Table:
		file.Name, file.Type, write = f.Name+".csv", "text/csv", table.WriteCSV
	case artifact.Image:
		file.Name, file.Type = f.Name+".png", "image/png"
	default:
		file.Type = cmp.Or(mime.TypeByExtension(path.Ext(f.Name)), "text/plain; charset=utf-8")
	}
	content := upload{unlimited: s.conversation.Channel.Platform() == record.Console}
	stored, err := s.records.Artifacts.Open(ref)
	if err == nil {
		defer stored.Close()
		err = write(&content, stored)
	}
	if err != nil {
		return Unsent(file, err)
	}
	file.Data = content.data
	return chat.Card{Summary: file.Name, File: file}
}

// upload collects a file's content, and refuses as soon as no platform would take it.
type upload struct {
	data      []byte
	unlimited bool
}

func (u *upload) Write(p []byte) (int, error) {
	if len(u.data)+len(p) > chat.MaxFile && !u.unlimited {
		return 0, fmt.Errorf("It is larger than %d MiB. Ask for a part of it.", chat.MaxFile>>20)
	}
	u.data = append(u.data, p...)
	return len(p), nil
}

func download(table artifact.Ref) chat.Button {
	return chat.Button{Label: "Download CSV", Invocation: chat.Invocation{Command: "export", Text: string(table)}}
}

// table shows the first rows of a stored table.
func (s scene) table(ref artifact.Ref, limit int) []chat.Block {
	file, err := s.records.Artifacts.Open(ref)
	if err != nil {
		return []chat.Block{chat.Note{Text: plain(err.Error())}}
	}
	defer file.Close()
	return preview(file, limit)
}

// tableNotes says what table_read skipped or assumed, on which all that follows from its tables rests.
func (s scene) tableNotes(ctx context.Context, p *replay.Progress) (blocks []chat.Block, err error) {
	var notes []chat.Text
	for _, call := range slices.Concat(p.Steps...) {
		if call.Tool != "table_read" || call.Output == "" {
			continue
		}
		fields, err := s.Rows.Output(ctx, call.Output)
		if err != nil && !errors.Is(err, storage.ErrNotFound) {
			return nil, err
		}
		for _, note := range gjson.GetBytes(fields, "notes").Array() {
			path := oneLine(gjson.GetBytes(call.Args, "path").Str, hintLength)
			notes = append(notes, join(styled(chat.Mono, path), plain(": "+oneLine(note.Str, cellLength))))
		}
	}
	if len(notes) > notesShown {
		notes = append(notes[:notesShown], plain(count(len(notes)-notesShown, "more note")+" on the files that were read."))
	}
	for _, note := range notes {
		blocks = append(blocks, chat.Note{Text: note})
	}
	return blocks, nil
}

func preview(stored io.Reader, limit int) []chat.Block {
	columns, rows, total, err := table.Preview(stored, limit)
	switch {
	case err != nil:
		return []chat.Block{chat.Note{Text: plain(err.Error())}}
	case total == 0 || len(columns) == 0:
		return []chat.Block{chat.Note{Text: plain("No rows.")}}
	case total > len(rows):
		return []chat.Block{grid(columns, rows), chat.Note{Text: plain(fmt.Sprintf("The first %d of %d rows.", len(rows), total))}}
	}
	return []chat.Block{grid(columns, rows)}
}

func grid(head []string, rows [][]string) chat.Table {
	cells := func(row []string) (texts []chat.Text) {
		for _, cell := range row {
			text := plain(oneLine(cell, cellLength))
			if target := safeURL(cell); target != "" && len(cell) <= cellLength {
				text[0].URL = target
			}
			texts = append(texts, text)
		}
		return texts
	}
	t := chat.Table{Head: cells(head)}
	for _, row := range rows {
		t.Rows = append(t.Rows, cells(row))
	}
	return t
}
