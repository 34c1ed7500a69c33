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
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/extract"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/command"
	"github.com/reprise/reprise/storage/record"
)

const (
	maxFiles  = 10      // of one message
	maxInline = 8 << 10 // bytes of a file that a model is shown without asking
	maxImage  = 5 << 20 // which every provider takes
	fileTries = 3       // so that a file which never arrives does not block its thread
)

// download fetches the files of a request.
func (r Router) download(ctx context.Context, e chat.Event) (files []command.File) {
	for i, attachment := range e.Files {
		file := command.File{Name: r.Commands.Gate.Scrubber.Text(attachment.Name)}
		if i < maxFiles {
			file.Data, file.Err = r.fetch(ctx, attachment)
		} else {
			file.Err = fmt.Errorf("Only %d files of a message are read.", maxFiles)
		}
		files = append(files, file)
	}
	return files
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

// keep stores files where the conversation's tools can read them. It returns what a model is told of them, and their images.
func (r Router) keep(files []command.File) (text string, images []string) {
	for _, file := range files {
		about, image, err := "", artifact.Ref(""), file.Err
		if err == nil {
			about, image, err = r.keepOne(file)
		}
		if err != nil {
			about = fmt.Sprintf("File %q could not be read: %v", file.Name, err)
		}
		if text += "\n\n" + about; image != "" {
			images = append(images, string(image))
		}
	}
	return text, images
}

func (r Router) keepOne(file command.File) (about string, image artifact.Ref, err error) {
	kind := http.DetectContentType(file.Data)
	if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		if len(file.Data) > maxImage {
			return "", "", fmt.Errorf("an image may have %d MiB", maxImage>>20)
		}
		image, err = r.Commands.Gate.Artifacts.Of(r.Lease.Conversation().Channel).Put(artifact.File, func(w io.Writer) error {
			_, err := w.Write(file.Data)
			return err
		})
		return fmt.Sprintf("Image %q.", file.Name), image, err
	}
	if kind == "application/zip" {
		path, err := r.save(file.Name, file.Data)
		return fmt.Sprintf("File %s is not text. If it is a spreadsheet, table_read reads it.", path), "", err
	}
	text := string(file.Data)
	// The sniffed kind is no guide to text: it takes a table whose first column is BMI for a bitmap.
	if kind == "application/pdf" || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		if text, err = extract.Text(file.Name, file.Data); err != nil {
			return "", "", err
		}
		if text = r.Commands.Gate.Scrubber.Text(text); kind == "application/pdf" {
			file.Name += ".txt"
		}
	}
	path, err := r.save(file.Name, []byte(text))
	if len(text) > maxInline {
		return fmt.Sprintf("File %s has %d bytes, for read_file, grep or table_read. It starts:\n%.*s", path, len(text), maxInline/4, text), "", err
	}
	return fmt.Sprintf("File %s:\n%s", path, text), "", err
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN._-]+|^\.+`)

// save never replaces a different file of the same name, which earlier messages may refer to.
func (r Router) save(name string, data []byte) (string, error) {
	dir := filepath.Join(r.Commands.Gate.ThreadDir(r.Lease.Conversation().ID), tool.ThreadFolder)
	letters := []rune(cmp.Or(unsafeInName.ReplaceAllString(name, "_"), "file"))
	name = string(letters[max(len(letters)-60, 0):])
	if old, err := os.ReadFile(filepath.Join(dir, name)); err == nil && !bytes.Equal(old, data) {
		name = record.DigestOf(data).Short() + "-" + name
	}
	return tool.ThreadFolder + "/" + name, cmp.Or(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, name), data, 0o600))
}
