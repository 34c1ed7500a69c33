package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"unicode"
)

const (
	dimensions = 256
	maxInputs  = 2048
)

// embed answers with counts of hashed words, so texts that share words are near each other.
func embed(w http.ResponseWriter, body []byte) error {
	r, err := decode[struct {
		Model string   `json:"model"`
		Input []string `json:"input"`
	}](body)
	switch {
	case err != nil:
		return err
	case r.Model == "":
		return errors.New("model is missing")
	case len(r.Input) == 0 || len(r.Input) > maxInputs || slices.Contains(r.Input, ""):
		return fmt.Errorf("input must have 1 to %d texts, none of them empty", maxInputs)
	}
	data := make([]object, len(r.Input))
	for i, text := range r.Input {
		var vector [dimensions]float32
		for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) }) {
			vector[crc32.ChecksumIEEE([]byte(word))%dimensions]++
		}
		data[i] = object{"object": "embedding", "index": i, "embedding": vector}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object{"object": "list", "model": r.Model, "data": data}) // the client may have left
	return nil
}
