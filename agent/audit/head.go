package audit

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/reprise/reprise/internal/lazy"
)

// Head is a signed statement of the log's size and root hash.
type Head struct {
	Size int64
	root tlog.Hash
	note string
	key  string // the public one that signed it
}

// String is the signed note.
func (h Head) String() string { return h.note }

func (s signer) signHead(t *tree) (h Head, err error) {
	h = Head{Size: t.size, root: t.root(), key: s.text}
	h.note, err = s.sign(fmt.Sprintf("%s\n%d\n%s\n", keyName, h.Size, h.root))
	return h, err
}

// maxHead is the most bytes of a head with the words around it.
const maxHead = 64 << 10

// headText allows for what copying from a chat does to white space.
var headText = lazy.Regexp(keyName + `\s+(\d{1,18})\s+(\S{44})\s+— (\S+) ([A-Za-z0-9+/=]+)`)

// openHead finds the one head in a text and checks its signature.
func (k Key) openHead(text string) (h Head, err error) {
	if len(text) > maxHead {
		return h, fmt.Errorf("it is longer than %d KiB", maxHead>>10)
	}
	found := headText().FindAllStringSubmatch(strings.ReplaceAll(text, "\u00a0", " "), 2)
	if len(found) != 1 {
		return h, errors.New("it does not hold exactly one head, from " + keyName + " to the end of the line that starts with a dash")
	}
	m := found[0]
	h.key = k.text
	h.note = fmt.Sprintf("%s\n%s\n%s\n\n— %s %s\n", keyName, m[1], m[2], m[3], m[4])
	if _, err := k.open(h.note); err != nil {
		return Head{}, err
	}
	h.Size, _ = strconv.ParseInt(m[1], 10, 64) // 18 digits fit
	h.root, err = tlog.ParseHash(m[2])
	return h, err
}
