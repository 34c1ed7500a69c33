package confine

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/reprise/reprise/storage/record"
)

// Limits on what one plan's files come to.
const (
	maxPinned      = 1000 // files and folders
	maxPinnedBytes = 512 << 20
)

// Pins maps workspace files to their digests. That of a missing file is empty.
type Pins = map[string]record.Digest

// Pin hashes the named files, and those under the named folders.
func (w *Workspace) Pin(names []string) (Pins, error) {
	pins, room := Pins{}, int64(maxPinnedBytes)
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if len(pins)+len(queue) > maxPinned {
			return nil, fmt.Errorf("they come to more than %d files; list fewer", maxPinned)
		}
		path, links, err := w.Resolve(name)
		if err == nil && len(links) > 0 {
			err = fmt.Errorf("it is reached through a symlink; list %s instead", path)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if entries, err := w.ReadDir(path); err == nil {
			for _, entry := range entries {
				queue = append(queue, string(path.Join(entry.Name())))
			}
			continue
		}
		digest, size, err := w.digest(path, room)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		pins[name], room = digest, room-size
	}
	return pins, nil
}

// CheckPins fails, naming the file, if one is not as it was pinned. Unless into is nil,
// the files are then copied there, and checked again as they are read.
func (w *Workspace) CheckPins(pins Pins, into *Workspace) error {
	if into != nil {
		if err := w.CheckPins(pins, nil); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		if pins[name] == "" {
			continue
		}
		switch digest, err := w.copy(Path(name), into); {
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("%s is missing from the workspace", name)
		case err != nil:
			return fmt.Errorf("%s: %w", name, err)
		case digest != pins[name]:
			return fmt.Errorf("%s has changed since the plan was signed", name)
		}
	}
	return nil
}

func (w *Workspace) copy(path Path, into *Workspace) (digest record.Digest, err error) {
	if into == nil {
		digest, _, err = w.digest(path, maxPinnedBytes)
		return digest, err
	}
	source, info, err := w.Open(path)
	if err != nil {
		return "", err
	}
	defer source.Close()
	dir, err := into.MakeDir(path.Dir())
	if err != nil {
		return "", err
	}
	defer dir.Close()
	_ = dir.Remove(path.Base()) // if it stays, the next call says so
	file, err := dir.OpenFile(path.Base(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return "", err
	}
	digest, _, err = hashed(source, maxPinnedBytes, file)
	return digest, errors.Join(err, file.Close())
}

func (w *Workspace) digest(path Path, limit int64) (record.Digest, int64, error) {
	file, _, err := w.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	return hashed(file, limit, io.Discard)
}

func hashed(from io.Reader, limit int64, to io.Writer) (record.Digest, int64, error) {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(hash, to), io.LimitReader(from, limit+1))
	if size > limit {
		err = fmt.Errorf("it takes the pinned files over the limit of %d MiB; have a step fetch it instead", maxPinnedBytes>>20)
	}
	return record.Digest(hex.EncodeToString(hash.Sum(nil))), size, err
}
