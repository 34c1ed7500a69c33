package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"sort"
	"strings"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/norm"
)

// Sizes in pixels. Chat clients show the image at about half of this.
const (
	width, height = 1280, 760
	margin        = 36
	top           = 96 // of the plot
	below         = 96 // room for the labels and name of the x axis
	textSize      = 20
)

// maxMeasured is the most bytes of one text that are measured or drawn.
const maxMeasured = 1000

var (
	ink   = color.RGBA{0x1d, 0x23, 0x2b, 0xff}
	faint = color.RGBA{0x6b, 0x74, 0x80, 0xff}
	rule  = color.RGBA{0xe3, 0xe6, 0xea, 0xff}
	blue  = color.RGBA{0x2f, 0x6f, 0xb7, 0xff}
)

// typeface is parsed for the first chart, so that start-up does not pay for it.
var typeface = sync.OnceValue(func() *opentype.Font {
	parsed, _ := opentype.Parse(goregular.TTF) // it is built in
	return parsed
})

func newFace(size float64) font.Face {
	face, _ := opentype.NewFace(typeface(), &opentype.FaceOptions{Size: size, DPI: 72}) // never fails
	return face
}

// Where text lies from its anchor.
const (
	leftAligned  = 0
	centred      = 0.5
	rightAligned = 1
)

type canvas struct {
	image       *image.RGBA
	face        font.Face
	lacksGlyphs bool
}

func newCanvas(rows int, title string) *canvas {
	c := &canvas{image: image.NewRGBA(image.Rect(0, 0, width, rows)), face: newFace(28)}
	c.box(0, 0, width, float64(rows), color.White)
	c.text(c.fit(title, width-2*margin), margin, margin, leftAligned, ink)
	c.face = newFace(textSize)
	return c
}

func (c *canvas) box(x0, y0, x1, y1 float64, fill color.Color) {
	area := image.Rect(int(math.Round(x0)), int(math.Round(y0)), int(math.Round(x1)), int(math.Round(y1)))
	draw.Draw(c.image, area, image.NewUniform(fill), image.Point{}, draw.Src)
}

// measure gives the width of text, or of as much as is already wider than any chart.
func (c *canvas) measure(text string) float64 {
	text = text[:min(len(text), maxMeasured)]
	return float64(font.MeasureString(c.face, text).Ceil())
}

// fit puts text on one line no wider than room. It cuts the middle, since names often differ at the end.
func (c *canvas) fit(text string, room float64) string {
	text = norm.NFC.String(strings.Join(strings.Fields(text), " "))
	fits := func(text string) bool { return len(text) <= maxMeasured && c.measure(text) <= room }
	letters := []rune(text)
	if len(letters) < 2 || fits(text) {
		return text
	}
	ends := func(keep int) string { return string(letters[:keep]) + "…" + string(letters[len(letters)-keep:]) }
	return ends(max(1, sort.Search(min(len(letters)/2, 100), func(i int) bool { return !fits(ends(i + 1)) })))
}

// text writes one line, with its middle at height y.
func (c *canvas) text(text string, x, y, align float64, fill color.Color) {
	for _, letter := range text {
		if index, _ := typeface().GlyphIndex(nil, letter); index == 0 {
			c.lacksGlyphs = true
		}
	}
	dot := fixed.P(int(x-align*c.measure(text)), int(y)+c.face.Metrics().CapHeight.Ceil()/2)
	(&font.Drawer{Dst: c.image, Src: image.NewUniform(fill), Face: c.face, Dot: dot}).DrawString(text)
}

// stroke paints a smooth line with round ends, which is a dot if the ends meet.
func (c *canvas) stroke(x0, y0, x1, y1, radius, opacity float64) {
	dx, dy, reach := x1-x0, y1-y0, radius+1
	for y := int(min(y0, y1) - reach); y <= int(max(y0, y1)+reach); y++ {
		from, to := min(x0, x1), max(x0, x1)
		if math.Abs(dy) > 1 { // only the part of this row that the line passes
			a, b := x0+dx*(float64(y)-reach-y0)/dy, x0+dx*(float64(y)+reach-y0)/dy
			from, to = max(from, min(a, b)), min(to, max(a, b))
		}
		for x := int(from - reach); x <= int(to+reach); x++ {
			px, py := float64(x)+0.5-x0, float64(y)+0.5-y0
			along := min(max((px*dx+py*dy)/max(dx*dx+dy*dy, 1e-9), 0), 1)
			px, py = px-along*dx, py-along*dy
			if cover := opacity * min(radius+0.5-math.Sqrt(px*px+py*py), 1); cover > 0 {
				old := c.image.RGBAAt(x, y)
				mix := func(a, b uint8) uint8 { return uint8(float64(a) + cover*(float64(b)-float64(a)) + 0.5) }
				c.image.SetRGBA(x, y, color.RGBA{mix(old.R, blue.R), mix(old.G, blue.G), mix(old.B, blue.B), 0xff})
			}
		}
	}
}

// frame draws the grid, labels and names of two axes, and fixes where each lies.
func (c *canvas) frame(x, y *axis, xName, yName string) {
	left := 0.0
	for _, t := range y.ticks {
		left = max(left, c.measure(t.label))
	}
	x.from, x.to, y.from, y.to = margin+left+12, width-2*margin, height-below, top+textSize
	for _, t := range y.ticks {
		at := y.place(t.value)
		c.box(x.from, at-1, x.to, at+1, rule)
		c.text(t.label, x.from-12, at, rightAligned, faint)
	}
	c.text(c.fit(yName, width/2), margin, top-12, leftAligned, ink)
	c.box(x.from, y.from-1, x.to, y.from+1, faint)
	c.labelBelow(x, y.from, xName)
}

// labelBelow labels a horizontal axis, with as many of its ticks as fit.
func (c *canvas) labelBelow(x *axis, y float64, name string) {
	widest := 0.0
	for _, t := range x.ticks {
		if widest = max(widest, c.measure(c.fit(t.label, width/4))); widest > width/4-textSize {
			widest = width / 4 // no other can be much wider
			break
		}
	}
	free := math.Inf(-1)
	for _, t := range x.ticks {
		if at := x.place(t.value); at >= free {
			label := c.fit(t.label, width/4)
			half := c.measure(label) / 2
			c.box(at-1, y, at+1, y+7, faint)
			c.text(label, min(max(at, half+4), width-half-4), y+24, centred, faint)
			free = at + widest + 12
		}
	}
	c.text(c.fit(name, width/2), (x.from+x.to)/2, y+62, centred, ink)
}
