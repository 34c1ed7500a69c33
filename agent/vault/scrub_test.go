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

func TestAResultThatQuotesAnEncodingIsMasked(t *testing.T) {
	const secret = `canary&<é> "it's"/\!0123456789`
	s := NewScrubber(secret)
	for _, form := range []string{
		secret,
		`canary\u0026\u003cé\u003e \"it's\"/\\!0123456789`,
		`canary&<é> \"it's\"/\\!0123456789`,
		`canary&<\u00e9> \"it's\"/\\!0123456789`,
		`canary&<\u00e9> \"it's\"\/\\!0123456789`,
		`canary%26%3C%C3%A9%3E%20%22it%27s%22/%5C%210123456789`,
		`canary%26%3C%C3%A9%3E%20%22it's%22%2F%5C!0123456789`,
		`canary&amp;&lt;é&gt; &quot;it&#39;s&quot;/\!0123456789`,
		url.PathEscape(secret),
		base64.RawURLEncoding.EncodeToString([]byte(secret)),
	} {
		object, _ := json.Marshal(map[string]string{"text": form})
		if got := string(s.JSON(object)); got != `{"text":"`+Mask+`"}` {
			t.Errorf("%s became %s", form, got)
		}
	}
}

func TestMaskJSONKeepsKeysAndCodes(t *testing.T) {
	secrets := []string{"200"}
	got := MaskJSON([]byte(`{"status":200, "json":{"200" : [200,2001,"\"200"]}}`), func(text string) string { return MaskShort(text, secrets) }, secrets)
	if want := strings.ReplaceAll(`{"status":200, "json":{"200" : ["#",2001,"\"#"]}}`, "#", Mask); string(got) != want {
		t.Errorf("got %s", got)
	}
}

func FuzzMaskJSON(f *testing.F) {
	for _, seed := range []string{`{"a":["a\\",-1e3,{"a":1}]}`, `"\`, `"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, object []byte) {
		got := MaskJSON(object, strings.NewReplacer("a", Mask).Replace, []string{"1"})
		if json.Valid(object) && !json.Valid(got) {
			t.Errorf("%s became %s", object, got)
		}
	})
}
