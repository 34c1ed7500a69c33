package mcp

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/artifact"
)

func TestTheFirstImageIsKeptAsAPNGAndTheRestAreNamed(t *testing.T) {
	var photo bytes.Buffer
	if err := jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 3, 2)), nil); err != nil {
		t.Fatal(err)
	}
	item := func(data string) string {
		return fmt.Sprintf(`{"type":"image","data":%q}`, base64.StdEncoding.EncodeToString([]byte(data)))
	}
	items := []string{item("<svg/>"), item("GIF89a\xff\xff\xff\xff\x00\x00\x00"), item(photo.String()), item(photo.String()), `{"type":"audio","mimeType":"audio/wav"}`}
	store := artifact.Store{Dir: t.TempDir()}
	done, err := result{raw: []byte(`{"content":[` + strings.Join(items, ",") + `]}`)}.outcome(store)
	if err != nil {
		t.Fatal(err)
	}
	out := gjson.ParseBytes(done.Output.Fields)
	wantText(t, out.Get("text").Str, "not a valid PNG", "25 million pixels", "only a result's first image", "[not shown: audio audio/wav]")
	data, _ := store.Read(artifact.Ref(out.Get("image").Str))
	if size, err := png.DecodeConfig(bytes.NewReader(data)); err != nil || size.Width != 3 {
		t.Error(size, err)
	}
}

func TestOneOddToolSpoilsNothing(t *testing.T) {
	deep := strings.Repeat(`{"items":`, 70) + "{}" + strings.Repeat("}", 70)
	s := newSite(t, func(w http.ResponseWriter, _ *http.Request, message gjson.Result) bool {
		switch message.Get("method").Str {
		case "tools/list":
			respond(w, message, `{"tools":[{"name":"deep","inputSchema":`+deep+`},{"name":"find","description":"`+strings.Repeat("é", maxDescription)+
				`","inputSchema":{"properties":{"$filter":{},"top":{}},"required":["$filter"]}}]}`)
		case "tools/call":
			respond(w, message, `{"structuredContent":`+message.Get("params.arguments").Raw+`}`)
		default:
			return false
		}
		return true
	})
	p, tools := start(t, s.config())
	wantError(t, errors.Join(p.Problems()...), false, `"deep" is left out`)
	if len(tools) != 1 || len(tools[0].Description) > maxDescription+len("…") {
		t.Fatalf("it offers %v", tools.Names())
	}
	alias := gjson.GetBytes(tools[0].Schema, "required.0")
	if got := use(t, tools, "web__find", `{`+alias.Raw+`:"a","top":1}`).Get("json").Raw; got != `{"$filter":"a","top":1}` || notInArguments.MatchString(alias.Str) {
		t.Errorf("%s arrived as %s", alias, got)
	}
}

func FuzzResult(f *testing.F) {
	f.Add(`{"content":[{"type":"resource","resource":{"mimeType":"image/png","blob":"AA=="}}],"structuredContent":[1],"isError":true}`)
	f.Fuzz(func(t *testing.T, raw string) {
		if done, err := (result{raw: []byte(raw)}).outcome(artifact.Store{}); err == nil && !json.Valid(done.Output.Fields) {
			t.Errorf("got %s", done.Output.Fields)
		}
	})
}

func FuzzSchema(f *testing.F) {
	f.Add(`{"type":["object"],"properties":{"":true,"a[b]":{}},"required":["",1]}`)
	f.Fuzz(func(t *testing.T, raw string) {
		schema, _, _ := portableSchema([]byte(raw))
		for name := range gjson.GetBytes(schema, "properties").Map() {
			if name == "" || len(name) > maxName || notInArguments.MatchString(name) {
				t.Errorf("it offers %q", name)
			}
		}
	})
}
