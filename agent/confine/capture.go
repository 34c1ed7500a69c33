package confine

import (
	"bytes"
	"fmt"
)

// Capture collects a program's output. Past Limit bytes it keeps the start and the end.
type Capture struct {
	Limit int

	head, tail []byte
	total      int
}

// Write never fails or blocks.
func (c *Capture) Write(p []byte) (int, error) {
	c.total += len(p)
	half := c.Limit / 2
	room := min(len(p), c.Limit-half-len(c.head))
	c.head = append(c.head, p[:room]...)
	c.tail = append(c.tail, p[room:]...)
	if len(c.tail) > 2*half { // seldom enough that the copying stays linear
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-half:]...)
	}
	return len(p), nil
}

// Truncated reports whether [Capture.String] leaves something out.
func (c *Capture) Truncated() bool { return c.total > c.Limit }

// String is the output, with a line that says how much is left out, if any is.
func (c *Capture) String() string {
	if !c.Truncated() {
		return string(c.head) + string(c.tail)
	}
	// Cut between lines where there are any: half a secret would escape redaction.
	head, tail := c.head, c.tail[len(c.tail)-c.Limit/2:]
	if end := bytes.LastIndexByte(head, '\n'); end >= 0 {
		head = head[:end]
	}
	tail = tail[bytes.IndexByte(bytes.TrimRight(tail, "\n"), '\n')+1:]
	head, tail = bytes.ToValidUTF8(head, nil), bytes.ToValidUTF8(tail, nil) // a cut may split a character
	return fmt.Sprintf("%s\n[%d of %d bytes left out]\n%s", head, c.total-len(head)-len(tail), c.total, tail)
}
