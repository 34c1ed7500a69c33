package browser

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"slices"

	"github.com/reprise/reprise/agent/artifact"
)

var coverColor = color.Gray{Y: 0x40}

type picture struct {
	Image artifact.Ref `json:"image"`
	Text  string       `json:"text"`
}

func (b *browser) screenshot(ctx context.Context, store artifact.Store) (out picture, err error) {
	// A picture is kept only if the secrets lay in the same places before and after it.
	for range 3 {
		v, before, err := b.secretBoxes(ctx)
		if err != nil {
			return out, err
		}
		var shot struct{ Data []byte }
		if err := v.tab.call(ctx, "Page.captureScreenshot", params{"format": "png"}, &shot); err != nil {
			return out, err
		}
		if len(b.secrets.values) > 0 {
			later, after, err := b.secretBoxes(ctx)
			if err != nil {
				return out, err
			} else if later.main != v.main || !slices.Equal(before, after) {
				continue
			}
		}
		out.Text = fmt.Sprintf("Screenshot of %s", v.url)
		out.Image, err = store.Put(artifact.Image, func(w io.Writer) error { return paintOver(w, shot.Data, before) })
		return out, err
	}
	return out, errors.New("the page keeps moving, so the secret on it cannot be covered; use browser_read")
}

// secretBoxes looks at the page, and measures where in the window it shows a secret.
func (b *browser) secretBoxes(ctx context.Context) (v *view, boxes []image.Rectangle, err error) {
	if v, err = b.look(ctx); err != nil {
		return nil, nil, err
	}
	for _, id := range v.covered {
		var reply struct{ Quads [][8]float64 }
		if err := v.tab.call(ctx, "DOM.getContentQuads", params{"backendNodeId": id}, &reply); refused(err) {
			return nil, nil, errors.New("the page changed while a secret on it was being covered; try again")
		} else if err != nil {
			return nil, nil, err
		}
		for _, q := range reply.Quads {
			box := image.Rect(
				int(min(q[0], q[2], q[4], q[6])), int(min(q[1], q[3], q[5], q[7])),
				int(max(q[0], q[2], q[4], q[6])), int(max(q[1], q[3], q[5], q[7])))
			boxes = append(boxes, box.Inset(-3)) // letters overhang their box
		}
	}
	return v, boxes, nil
}

func paintOver(w io.Writer, encoded []byte, boxes []image.Rectangle) error {
	if len(boxes) == 0 {
		_, err := w.Write(encoded)
		return err
	}
	shot, err := png.Decode(bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	canvas := image.NewRGBA(shot.Bounds())
	draw.Draw(canvas, canvas.Rect, shot, image.Point{}, draw.Src)
	for _, box := range boxes {
		draw.Draw(canvas, box, image.NewUniform(coverColor), image.Point{}, draw.Src)
	}
	return png.Encode(w, canvas)
}
