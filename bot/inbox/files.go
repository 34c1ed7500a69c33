package inbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/command"
)

const (
	maxFiles  = 10       // of one message
	maxInline = 64 << 10 // bytes of a file that a model is shown
	fileTries = 3        // so that a file which never arrives does not block its thread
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

// describe writes files as a model reads them.
func describe(files []command.File) string {
	var b strings.Builder
	for _, file := range files {
		fmt.Fprintf(&b, "\n\nFile %q", file.Name)
		switch {
		case file.Err != nil:
			fmt.Fprintf(&b, " could not be read: %v", file.Err)
		case !utf8.Valid(file.Data) || strings.ContainsRune(string(file.Data), 0):
			b.WriteString(" is not UTF-8 text, so it is not shown.")
		case len(file.Data) > maxInline:
			fmt.Fprintf(&b, ", the first %d of its %d bytes:\n%s", maxInline, len(file.Data), strings.ToValidUTF8(string(file.Data[:maxInline]), ""))
		default:
			fmt.Fprintf(&b, ":\n%s", file.Data)
		}
	}
	return b.String()
}
