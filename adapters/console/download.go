package console

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

// In bytes. They leave room for a number within the 255 that file systems allow.
const (
	maxName      = 200
	maxExtension = 16
)

// download saves a file, and returns a card that says where it is or why it is not.
func download(folder string, file chat.File) (chat.Card, error) {
	path, err := save(folder, file)
	if err != nil {
		err = fmt.Errorf("Could not save %s: %w", safeName(file.Name), err)
		return chat.Card{Blocks: []chat.Block{chat.Paragraph{Text: chat.Text{{Text: err.Error()}}}}}, err
	}
	// Code is never wrapped, so the path can be copied.
	return chat.Card{Blocks: []chat.Block{chat.Paragraph{Text: chat.Text{{Text: "Saved a file:"}}}, chat.Code{Source: path}}}, nil
}

func save(folder string, file chat.File) (string, error) {
	switch {
	case folder == "":
		return "", errors.New("this command has no downloads folder. Use reprise chat.")
	case len(file.Data) > chat.MaxFile:
		return "", fmt.Errorf("it is over %d MiB. Ask for a part of it.", chat.MaxFile>>20)
	}
	path, err := place(folder, safeName(file.Name), file.Data)
	if err != nil {
		return "", fmt.Errorf("%w. Check that %s is a folder that you can write to, then ask again.", err, folder)
	}
	return path, nil
}

// place puts data under the first of name, name-2 and so on that is free or holds it already.
func place(folder, name string, data []byte) (string, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	extension := filepath.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	for n := 2; ; n++ {
		path := filepath.Join(folder, name)
		if err := create(path, data); !errors.Is(err, fs.ErrExist) {
			return path, err
		}
		if holds(path, data) {
			return path, nil
		}
		name = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
}

// create fails if anything is at path, a link too, and leaves nothing half written.
func create(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = cmp.Or(err, f.Close()); err != nil {
		_ = os.Remove(path) // the first error is the one to tell
	}
	return err
}

func holds(path string, data []byte) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(data)) {
		return false
	}
	held, err := os.ReadFile(path)
	return err == nil && bytes.Equal(held, data)
}

// safeName is the last element of name, made so that it is not hidden and means nothing to a shell.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.M, unicode.Nd) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	name = cmp.Or(strings.Trim(name, ".-"), "file")
	extension := filepath.Ext(name)
	if len(extension) > maxExtension {
		extension = ""
	}
	stem, _ := layout.Cut(strings.TrimSuffix(name, extension), maxName-len(extension))
	if name = stem + extension; !filepath.IsLocal(name) { // a device on Windows, such as NUL
		return "_" + name
	}
	return name
}
