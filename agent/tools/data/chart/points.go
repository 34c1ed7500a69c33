package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/internal/document"
)

// maxLabels is the most different texts along an axis.
const maxLabels = 10_000

type point struct{ x, y float64 }

// ruler turns the cells of the x column into positions. Its first cell says what they all are.
type ruler struct {
	holds  string
	zoned  bool
	whole  bool
	labels map[string]float64
	ticks  []tick
	size   int // of the labels, in bytes
}

const (
	numbers = "numbers"
	times   = "times"
	labels  = "labels"
)

func (r *ruler) position(cell table.Cell) (float64, error) {
	if r.holds == "" {
		r.holds, r.whole, r.labels = labels, true, map[string]float64{}
		if _, ok := cell.Float(); ok {
			r.holds = numbers
		} else if _, _, ok := parseTime(cell.Text); ok {
			r.holds = times
		}
	}
	switch r.holds {
	case numbers:
		if value, ok := cell.Float(); ok && math.Abs(value) <= largest {
			r.whole = r.whole && value == math.Trunc(value)
			return value, nil
		}
	case times:
		if seconds, zoned, ok := parseTime(cell.Text); ok {
			r.zoned = r.zoned || zoned
			return seconds, nil
		}
	default:
		if _, known := r.labels[cell.Text]; !known {
			if len(r.ticks) == maxLabels {
				return 0, fmt.Errorf("has more than the limit of %d different labels; use numbers, or dates like 2026-01-31", maxLabels)
			}
			if r.size += len(cell.Text); r.size > maxLabelBytes {
				return 0, errLabels
			}
			t := tick{float64(len(r.ticks)), strings.Clone(cell.Text)}
			r.labels[t.label], r.ticks = t.value, append(r.ticks, t)
		}
		return r.labels[cell.Text], nil
	}
	return 0, fmt.Errorf("starts with %s but also has %s; correct or leave out that row", r.holds, document.Quote(cell.Text))
}

func (r *ruler) axis(span extent) *axis {
	switch {
	case r.holds == times:
		return timeAxis(span)
	case r.holds == labels:
		return &axis{low: span.low - 0.5, high: span.high + 0.5, ticks: r.ticks}
	case r.whole:
		return numberAxis(span, 10, 1)
	}
	return numberAxis(span, 10, 0)
}

func (f *figure) points(kind Type) (*canvas, string, error) {
	var points []point
	var across ruler
	var xs, ys extent
	for f.in.Next() {
		cell := f.in.Row()[f.x]
		y, err := f.value()
		if err != nil {
			return nil, "", err
		}
		if cell.Missing() || math.IsNaN(y) {
			if f.missing++; cell.Missing() || kind == Scatter {
				continue
			}
		}
		x, err := across.position(cell)
		if err != nil {
			return nil, "", fmt.Errorf("column %s %w", document.Quote(f.xName), err)
		}
		points = append(points, point{x, y})
		xs.add(x)
		ys.add(y)
	}
	if f.in.Err() != nil || !ys.any {
		return nil, "", cmp.Or(f.in.Err(), errNothing)
	}

	c, x, y, xName := newCanvas(height, f.title()), across.axis(xs), numberAxis(ys, 8, 0), f.xName
	if across.zoned {
		xName += " (UTC)"
	}
	c.frame(x, y, xName, f.yName)
	if kind == Line {
		slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	}
	for i, p := range points {
		points[i] = point{x.place(p.x), y.place(p.y)}
	}
	if kind == Scatter {
		scatter(c, points)
		return c, fmt.Sprintf("Scatter chart of %s. Points: %d.", f.title(), len(points)), nil
	}
	drawn := line(c, points)
	return c, fmt.Sprintf("Line chart of %s. Points: %d.", f.title(), drawn), nil
}

func scatter(c *canvas, points []point) {
	radius, opacity := 5.5, 0.6
	if len(points) > 5000 {
		radius, opacity = 2, 0.35
	}
	for _, p := range points {
		c.stroke(p.x, p.y, p.x, p.y, radius, opacity)
	}
}

// line joins points in order, and counts them. A missing value leaves a gap.
func line(c *canvas, points []point) (drawn int) {
	gap := func(i int) bool { return i < 0 || i == len(points) || math.IsNaN(points[i].y) }
	for i := 0; i < len(points); i++ {
		p := points[i]
		if gap(i) {
			continue
		}
		if !gap(i - 1) {
			c.stroke(points[i-1].x, points[i-1].y, p.x, p.y, 1.5, 1)
		}
		// The points in one column of pixels make one stroke, however many they are.
		low, high := p.y, p.y
		first := i
		for ; !gap(i+1) && int(points[i+1].x) == int(p.x); i++ {
			low, high = min(low, points[i+1].y), max(high, points[i+1].y)
		}
		drawn += i + 1 - first
		if low == high && (len(points) <= 60 || gap(first-1) && gap(i+1)) {
			c.stroke(p.x, p.y, p.x, p.y, 5, 1)
		} else {
			c.stroke(p.x, low, p.x, high, 1.5, 1)
		}
	}
	return drawn
}
