package vault

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"strings"
	"testing"
)

func TestScrubberMasksCommonEncodings(t *testing.T) {
	const secret = `s3cr3t/"value"+0123456789`
	s := NewScrubber(secret, "short", "")
	quoted, _ := json.Marshal(secret)
	forms := []string{secret, string(quoted), url.QueryEscape(secret), hex.EncodeToString([]byte(secret))}
	for _, user := range []string{"", "a:", "abc:"} {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(user+secret+"\n")))
	}
	for _, form := range forms {
		if got := s.Text("<" + form + ">"); !strings.Contains(got, Mask) || len(got) > len(Mask)+16 {
			t.Errorf("%s became %s", form, got)
		}
	}
	if got := s.Text("a short note"); got != "a short note" {
		t.Errorf("a short secret garbled text: %s", got)
	}
}

func TestScrubbedJSONStaysJSON(t *testing.T) {
	for _, object := range []string{`{"pin":"12345678"}`, `{"pin":12345678}`} {
		if got := NewScrubber("12345678").JSON([]byte(object)); !json.Valid(got) || strings.Contains(string(got), "1234") {
			t.Errorf("%s became %s", object, got)
		}
	}
}
