package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/document"
)

const (
	maxBars    = 200
	maxUpright = 12 // bars that stand side by side
	barPitch   = 32 // pixels for each bar that lies down
)

type bar struct {
	label string
	value float64
}

// reading is what is written at the end of the bar.
func (b bar) reading() string {
	switch size := math.Abs(b.value); {
	case math.IsNaN(b.value):
		return "no value"
	case size == math.Trunc(size) && size < 1e13 || size < 1/largest:
		return spell(b.value, 1)
	case size >= 1e13:
		return spell(b.value, size/100)
	default:
		return spell(b.value, min(size/100, 1))
	}
}

func (f *figure) bars() (*canvas, string, error) {
	var bars []bar
	var values extent
	for size := 0; f.in.Next(); {
		value, err := f.value()
		label := cmp.Or(strings.Clone(f.in.Row()[f.x].Text), "(missing)")
		switch size += len(label); {
		case err != nil:
			return nil, "", err
		case slices.ContainsFunc(bars, func(b bar) bool { return b.label == label }):
			return nil, "", fmt.Errorf("column %s has %s more than once, and each bar is one row; group the rows first, as table_summary does",
				document.Quote(f.xName), document.Quote(label))
		case len(bars) == maxBars:
			return nil, "", fmt.Errorf("the table has more than the limit of %d bars; keep the largest, or draw a line or a histogram", maxBars)
		case size > maxLabelBytes:
			return nil, "", fmt.Errorf("column %s %w", document.Quote(f.xName), errLabels)
		case math.IsNaN(value):
			f.missing++
		}
		bars = append(bars, bar{label, value})
		values.add(value)
	}
	if f.in.Err() != nil || !values.any {
		return nil, "", cmp.Or(f.in.Err(), errNothing)
	}
	values.add(0)
	scale := numberAxis(values, 8, 0)
	caption := fmt.Sprintf("Bar chart of %s. Bars: %d.", f.title(), len(bars))

	c := newCanvas(height, f.title())
	room := float64(width-240)/float64(len(bars)) - 12
	if len(bars) > maxUpright || values.low < 0 || slices.ContainsFunc(bars, func(b bar) bool { return max(c.measure(b.label), c.measure(b.reading())) > room }) {
		c = newCanvas(top+textSize+len(bars)*barPitch+below, f.title())
		f.lyingBars(c, bars, scale)
	} else {
		f.uprightBars(c, bars, scale)
	}
	return c, caption, nil
}

func (f *figure) uprightBars(c *canvas, bars []bar, y *axis) {
	x := &axis{low: -0.5, high: float64(len(bars)) - 0.5}
	for i, b := range bars {
		x.ticks = append(x.ticks, tick{float64(i), b.label})
	}
	c.frame(x, y, f.xName, f.yName)
	half := min(0.36*(x.place(1)-x.place(0)), 90)
	for i, b := range bars {
		at := x.place(float64(i))
		if math.IsNaN(b.value) {
			c.text(b.reading(), at, y.from-16, centred, faint)
			continue
		}
		c.box(at-half, y.place(b.value), at+half, y.from, blue)
		c.text(b.reading(), at, y.place(b.value)-16, centred, ink)
	}
}

// lyingBars gives each bar a line of its own, so that every label can be read.
func (f *figure) lyingBars(c *canvas, bars []bar, x *axis) {
	var labels, readings float64
	for i, b := range bars {
		bars[i].label = c.fit(b.label, width/3)
		labels, readings = max(labels, c.measure(bars[i].label)), max(readings, c.measure(b.reading()))
	}
	const start = top + textSize
	end := float64(start + len(bars)*barPitch)
	x.from, x.to = margin+labels+12, width-margin-readings-8
	for _, t := range x.ticks {
		c.box(x.place(t.value)-1, start, x.place(t.value)+1, end, rule)
	}
	c.text(c.fit(f.xName, width/2), margin, top-4, leftAligned, ink)
	c.labelBelow(x, end, f.yName)
	zero := x.place(0)
	for i, b := range bars {
		at := start + (float64(i)+0.5)*barPitch
		c.text(b.label, x.from-12, at, rightAligned, ink)
		if math.IsNaN(b.value) {
			c.text(b.reading(), zero+8, at, leftAligned, faint)
			continue
		}
		c.box(zero, at-11, x.place(b.value), at+11, blue)
		c.text(b.reading(), max(zero, x.place(b.value))+8, at, leftAligned, ink)
	}
	c.box(zero-1, start, zero+1, end, faint)
}
