package data

import (
	"encoding/json"
	"image"
	"image/png"
	"strings"
	"testing"
)

func chartOf(kind, list string) args {
	given := args{"type": kind, "table": json.RawMessage(list), "x": "x", "y": "y"}
	if kind == "histogram" {
		delete(given, "y")
	}
	return given
}

func isBlue(picture image.Image, x, y int) bool {
	red, _, blue, _ := picture.At(x, y).RGBA()
	return blue > red+0x3000
}

// marks gives the height of each run of columns that hold blue.
func marks(picture image.Image) (heights []int) {
	previous := 0
	for x := range picture.Bounds().Dx() {
		height := 0
		for y := range picture.Bounds().Dy() {
			if isBlue(picture, x, y) {
				height++
			}
		}
		if height > 0 && previous == 0 {
			heights = append(heights, 0)
		}
		if previous = height; height > 0 {
			heights[len(heights)-1] = max(heights[len(heights)-1], height)
		}
	}
	return heights
}

func TestChartsShowTheValues(t *testing.T) {
	r := newRig(t, t.TempDir())
	for _, c := range []struct {
		kind, list, text string
		heights          []int // relative to the first
	}{
		{"bar", `[{"x":"a","y":1},{"x":"b"},{"x":"c","y":3}]`, "Bars: 3. Rows with no value: 1.", []int{1, 3}},
		{"histogram", `[{"x":1},{"x":2},{"x":2},{"x":4}]`, "Values: 4, in bins of 1.", []int{1, 2, 1}},
		{"scatter", `[{"x":1,"y":1},{"x":2,"y":5},{"y":3},{"x":3,"y":2}]`, "Points: 3. Rows with no value: 1.", []int{1, 1, 1}},
		{"line", `[{"x":"2026-03-09","y":1},{"x":"2026-03-01","y":1},{"x":"2026-03-04"},{"x":"2026-03-02","y":1}]`, "Points: 3.", []int{1, 1}},
		{"bar", `[{"x":"東京","y":1}]`, "labels show boxes", []int{1}},
	} {
		out := r.run("chart", chartOf(c.kind, c.list))
		picture, err := png.Decode(r.open(out.Image))
		must(t, err)
		got := marks(picture)
		if !strings.Contains(out.Text, c.text) || len(got) != len(c.heights) {
			t.Fatalf("%s: got %q and marks %v", c.list, out.Text, got)
		}
		for i, want := range c.heights {
			if (got[i]+got[0]/2)/got[0] != want {
				t.Errorf("%s: got marks %v", c.list, got)
			}
		}
	}
}

func TestChartRefusals(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.refuses("chart", chartOf("bar", `[{"x":"a","y":1},{"x":"a","y":2}]`), "group the rows first")
	r.refuses("chart", chartOf("bar", `[{"x":"a","y":"tall"}]`), "not a number")
	r.refuses("chart", chartOf("line", `[{"x":1,"y":1},{"x":"b","y":2}]`), "starts with numbers")
	r.refuses("chart", chartOf("line", `[{"x":1,"y":null}]`), "no row with values")
	r.refuses("chart", chartOf("scatter", `[]`), "no row with values")
	r.refuses("chart", chartOf("pie", `[]`), "histogram")
	r.refuses("chart", args{"type": "bar", "table": json.RawMessage(`[{"x":1}]`), "x": "x"}, "needs y")
}

func FuzzChart(f *testing.F) {
	f.Add(0.0, 0.0, uint8(0))
	f.Add(-1e300, 1e300, uint8(1))
	f.Add(5e-324, 1e-310, uint8(2))
	f.Add(1e17, 1e17+16, uint8(3))
	f.Add(-3.0, 0.25, uint8(0))
	f.Fuzz(func(t *testing.T, a, b float64, kind uint8) {
		list, err := json.Marshal([]args{{"x": a, "y": b}, {"x": b, "y": a}})
		if err != nil {
			t.Skip(err)
		}
		r := newRig(t, t.TempDir())
		out, err := r.try(t.Context(), "chart", chartOf([]string{"bar", "line", "scatter", "histogram"}[kind%4], string(list)))
		if err == nil {
			_, err := png.DecodeConfig(r.open(out.Image))
			must(t, err)
		}
	})
}
