package mcp

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // formats that become PNG
	_ "image/jpeg"
	"image/png"
	"io"

	"github.com/reprise/reprise/agent/artifact"
)

const maxPixels = 25_000_000

var errNoImage = errors.New("it is not a valid PNG, JPEG or GIF")

// keepImage stores a base64 image as a PNG.
func keepImage(store artifact.Store, encoded string) (artifact.Ref, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "", errNoImage
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case err != nil:
		return "", errNoImage
	case int64(size.Width)*int64(size.Height) > maxPixels:
		return "", fmt.Errorf("it has more than %d million pixels", maxPixels/1_000_000)
	case store.Dir == "":
		return "", errors.New("there is nowhere to keep it")
	}
	return store.Put(artifact.Image, func(w io.Writer) error {
		if format == "png" {
			_, err := w.Write(data)
			return err
		}
		picture, _, err := image.Decode(bytes.NewReader(data))
		if err != nil {
			return errNoImage
		}
		return png.Encode(w, picture)
	})
}
