package sheet

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/document"
)

// limit bounds one part of a workbook. An element, such as a row, is held whole, and
// each of its tags and attributes (its marks) takes a hundred bytes however short it is.
type limit struct{ part, element, marks int }

var errLargeElement = errors.New("one of its rows, texts or lists of styles is too large or too deeply nested; save the sheet as CSV")

// meter is a part being unpacked. It counts what is read of the present element.
type meter struct {
	ctx context.Context
	io.Reader
	left limit
}

func (m *meter) Read(p []byte) (int, error) {
	if m.left.element < 0 || m.left.marks < 0 {
		return 0, errLargeElement
	}
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.Reader.Read(p)
	m.left.element -= n
	m.left.marks -= bytes.Count(p[:n], []byte("<")) + bytes.Count(p[:n], []byte("="))
	return n, err
}

func damaged(err error) error {
	if errors.Is(err, errLargeElement) {
		return err
	}
	return fmt.Errorf("it is not a whole xlsx workbook (%w); save it again as xlsx or CSV", err)
}

func (b *book) decode(part string, into any) error {
	return b.eachElement(part, nil, wholeLimit, func(d *xml.Decoder, start *xml.StartElement) error {
		if err := d.DecodeElement(into, start); err != nil {
			return damaged(err)
		}
		return nil
	})
}

// eachElement visits the elements that have one of names, or the root if there are none.
func (b *book) eachElement(part string, names []string, most limit, visit func(*xml.Decoder, *xml.StartElement) error) error {
	file := b.parts[strings.ToLower(part)]
	if file == nil {
		return damaged(fmt.Errorf("%.80s is missing", part))
	}
	if file.UncompressedSize64 > uint64(most.part) { // archive/zip holds a part to its stated size
		return fmt.Errorf("its part %.80s unpacks to more than the limit of %d MiB; save the sheet as CSV", part, most.part>>20)
	}
	in, err := file.Open()
	if err != nil {
		return damaged(err)
	}
	defer in.Close()
	m := &meter{ctx: b.ctx, Reader: in}
	for d, depth := xml.NewDecoder(m), 0; depth <= document.MaxDepth; {
		m.left = most
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return damaged(err)
		}
		switch token := token.(type) {
		case xml.EndElement:
			depth--
		case xml.StartElement:
			if names != nil && !slices.Contains(names, token.Name.Local) {
				depth++
			} else if err := visit(d, &token); err != nil {
				return err
			}
		}
	}
	return errLargeElement
}
