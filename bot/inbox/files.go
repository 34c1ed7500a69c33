package inbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/extract"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/command"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/storage/record"
)

const (
	maxFiles  = 10           // of one message
	maxInline = 8 << 10      // bytes of a file that a model is shown without asking
	maxImage  = 5 << 20      // which every provider takes
	maxHeld   = chat.MaxFile // bytes of a message's files that stay in memory for its command
	fileTries = 3            // so that a file which never arrives does not block its thread
)

// intake is what a message's files come to.
type intake struct {
	files  []command.File
	about  string // what a model is told of them
	images []string
}

// takeFiles stores a message's files where the conversation's tools can read them. It goes one
// at a time and holds few of them, since ten at the largest size would not fit in memory.
func (r Router) takeFiles(ctx context.Context, e chat.Event) (in intake) {
	held := 0
	for i, attachment := range e.Files {
		file := command.File{Name: r.Commands.Gate.Scrubber.Text(attachment.Name), Read: func() ([]byte, error) {
			if i >= maxFiles {
				return nil, fmt.Errorf("Only %d files of a message are read.", maxFiles)
			}
			return r.fetch(ctx, attachment)
		}}
		data, unread := file.Read()
		if held+len(data) <= maxHeld {
			held, file.Read = held+len(data), func() ([]byte, error) { return data, unread }
		}
		about, image, err := "", artifact.Ref(""), unread
		if err == nil {
			about, image, err = r.keep(ctx, file.Name, data)
		}
		if err != nil {
			about = fmt.Sprintf("File %q could not be read: %v", file.Name, err)
		}
		if in.files, in.about = append(in.files, file), in.about+"\n\n"+about; image != "" {
			in.images = append(in.images, string(image))
		}
	}
	return in
}

func (r Router) fetch(ctx context.Context, attachment chat.Attachment) (data []byte, err error) {
	var pause chat.Backoff
	for try := 1; ; try++ {
		data, err = r.Platform.Download(ctx, attachment)
		if _, refused := errors.AsType[*chat.RefusedError](err); err == nil || refused || try == fileTries || pause.Wait(ctx, err) != nil {
			return []byte(r.Commands.Gate.Scrubber.Text(string(data))), err
		}
	}
}

func (r Router) keep(ctx context.Context, name string, data []byte) (about string, image artifact.Ref, err error) {
	kind := http.DetectContentType(data)
	if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		if len(data) > maxImage {
			return "", "", fmt.Errorf("an image may have %d MiB", maxImage>>20)
		}
		image, err = r.Commands.Gate.Artifacts.Of(r.Lease.Conversation().Channel).Put(artifact.File, func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		})
		return fmt.Sprintf("Image %q.", name), image, err
	}
	if kind == "application/zip" {
		path, err := r.save(name, data)
		return fmt.Sprintf("File %s is not text. If it is a spreadsheet, table_read reads it.", path), "", err
	}
	text := string(data)
	// The sniffed kind is no guide to text: it takes a table whose first column is BMI for a bitmap.
	if kind == "application/pdf" || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		if text, err = extract.Text(ctx, name, data); err != nil {
			return "", "", err
		}
		if text = r.Commands.Gate.Scrubber.Text(text); kind == "application/pdf" {
			name += ".txt"
		}
	}
	path, err := r.save(name, []byte(text))
	if len(text) > maxInline {
		return fmt.Sprintf("File %s has %d bytes, for read_file, grep or table_read. It starts:\n%.*s", path, len(text), maxInline/4, text), "", err
	}
	return fmt.Sprintf("File %s:\n%s", path, text), "", err
}

var unsafeInName = lazy.Regexp(`[^\pL\pN._-]+|^\.+`)

// save never replaces a different file of the same name, which earlier messages may refer to.
func (r Router) save(name string, data []byte) (string, error) {
	dir := filepath.Join(r.Commands.Gate.ThreadDir(r.Lease.Conversation().ID), tool.ThreadFolder)
	letters := []rune(cmp.Or(unsafeInName().ReplaceAllString(name, "_"), "file"))
	name = string(letters[max(len(letters)-60, 0):])
	if old, err := os.ReadFile(filepath.Join(dir, name)); err == nil && !bytes.Equal(old, data) {
		name = record.DigestOf(data).Short() + "-" + name
	}
	return tool.ThreadFolder + "/" + name, cmp.Or(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, name), data, 0o600))
}
