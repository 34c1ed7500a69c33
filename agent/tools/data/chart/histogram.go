package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

func (f *figure) histogram() (*canvas, string, error) {
	var values []float64
	var span extent
	least := 1.0 // whole numbers get no bin that none could fall in
	for f.in.Next() {
		value, err := f.value()
		switch {
		case err != nil:
			return nil, "", err
		case math.IsNaN(value):
			f.missing++
			continue
		case value != math.Trunc(value):
			least = 0
		}
		values = append(values, value)
		span.add(value)
	}
	if f.in.Err() != nil || !span.any {
		return nil, "", cmp.Or(f.in.Err(), errNothing)
	}
	span.high += least // and the greatest is not put with the one before
	x := numberAxis(span, min(max(2*math.Sqrt(float64(len(values))), 10), 60), least)
	counts := make([]float64, len(x.ticks)-1)
	step := (x.high - x.low) / float64(len(counts))
	for _, value := range values {
		counts[min(max(int((value-x.low)/step+1e-9), 0), len(counts)-1)]++
	}

	edges := x.ticks
	x.ticks = nil
	every := int(roundStep(max(float64(len(counts))/12, 1)))
	for _, edge := range edges {
		if int64(math.Round(edge.value/step))%int64(every) == 0 {
			x.ticks = append(x.ticks, edge)
		}
	}
	c, y := newCanvas(height, "Distribution of "+f.xName), numberAxis(extent{high: slices.Max(counts)}, 8, 1)
	c.frame(x, y, f.xName, "rows")
	for i, count := range counts {
		if count > 0 {
			c.box(x.place(edges[i].value)+1, min(y.place(count), y.from-3), x.place(edges[i+1].value)-1, y.from-1, blue)
		}
	}
	return c, fmt.Sprintf("Histogram of %s. Values: %d, in bins of %s.", f.xName, len(values), spell(step, step)), nil
}
