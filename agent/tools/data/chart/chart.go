// Package chart draws a table as an image.
package chart

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/internal/document"
)

// Type is a kind of chart.
type Type string

// The types.
const (
	Bar       Type = "bar"
	Line      Type = "line"
	Scatter   Type = "scatter"
	Histogram Type = "histogram"
)

// largest keeps the span of an axis finite.
const largest = 1e300

// maxLabelBytes bounds a chart's different labels together.
const maxLabelBytes = 16 << 20

var errLabels = fmt.Errorf("has more than the limit of %d MiB of labels; shorten them", maxLabelBytes>>20)

var errNothing = errors.New("the table has no row with values to draw; check the step that made it")

// figure is a chart being made of two columns.
type figure struct {
	in           *table.Reader
	x, y         int
	xName, yName string
	missing      int // rows without a value
}

// Draw draws column y against column x, and says in words what it drew.
func Draw(in *table.Reader, kind Type, x, y string) (picture image.Image, caption string, err error) {
	switch {
	case len(in.Columns) == 0:
		return nil, "", errNothing
	case kind == Histogram && y != "" && y != x:
		return nil, "", errors.New("a histogram counts the values of x; leave out y, or draw a bar chart")
	case kind == Histogram:
		y = x
	case y == "":
		return nil, "", fmt.Errorf("a %s chart needs y, a column of numbers", kind)
	}
	f := &figure{in: in}
	if f.x, err = in.Column(x); err != nil {
		return nil, "", err
	}
	if f.y, err = in.Column(y); err != nil {
		return nil, "", err
	}
	f.xName, f.yName = in.Columns[f.x], in.Columns[f.y]

	var c *canvas
	switch kind {
	case Bar:
		c, caption, err = f.bars()
	case Line, Scatter:
		c, caption, err = f.points(kind)
	case Histogram:
		c, caption, err = f.histogram()
	default:
		err = fmt.Errorf("there is no chart type %s; use bar, line, scatter or histogram", document.Quote(kind))
	}
	if err != nil {
		return nil, "", err
	}
	if f.missing > 0 {
		caption += fmt.Sprintf(" Rows with no value: %d.", f.missing)
	}
	if c.lacksGlyphs {
		caption += " Some labels show boxes, since the font has only Latin, Greek and Cyrillic letters."
	}
	return c.image, caption, nil
}

// value reads y in the present row. It is NaN if it is missing.
func (f *figure) value() (float64, error) {
	value, present, err := f.in.Float(f.y)
	if !present {
		return math.NaN(), err
	}
	if math.Abs(value) > largest {
		return 0, fmt.Errorf("column %s has a number too large to draw; scale it down", document.Quote(f.yName))
	}
	return value, nil
}

func (f *figure) title() string { return f.yName + " by " + f.xName }

// extent is the least and the greatest of some numbers.
type extent struct {
	low, high float64
	any       bool
}

func (e *extent) add(value float64) {
	switch {
	case math.IsNaN(value):
	case e.any:
		e.low, e.high = min(e.low, value), max(e.high, value)
	default:
		*e = extent{value, value, true}
	}
}
