package vault

import (
	"fmt"
	"strings"
	"testing"
)

func TestASecretGoesOnlyWhereItWasGivenFor(t *testing.T) {
	for entry, addresses := range map[string][2]string{ // those that it reaches, and those that it does not
		"api.example.org":         {"https://API.example.org/x https://api.example.org:8443", "http://api.example.org https://api.example.org.evil.io https://api.example.org@evil.io"},
		"*.example.org":           {"https://a.b.example.org", "https://example.org https://badexample.org"},
		"grafana.internal:3000":   {"http://grafana.internal:3000", "http://grafana.internal:3001 http://grafana.internal"},
		"https://example.org/a/b": {"https://example.org/c", "http://example.org https://example.org:8443"},
		"[::1]:80":                {"http://[::1]/", "http://[::2]/ ftp://[::1]:80"},
		"http_request":            {"", "https://example.org"},
	} {
		destinations, err := ParseDestinations([]string{entry})
		for i, list := range addresses {
			for address := range strings.FieldsSeq(list) {
				if got := (Secret{For: destinations}).Reaches("http_request", address); err != nil || got != (i == 0) {
					t.Errorf("%s to %s: %v, %v", entry, address, got, err)
				}
			}
		}
	}
}

func TestASecretPrintsAsAMask(t *testing.T) {
	if s := (Secret{Value: "hunter2"}); strings.Contains(fmt.Sprintf("%v %+v %#v %s %x", s, s, s, s.Value, s.Value), "hunter") {
		t.Error("it shows")
	}
}

func TestAShortSecretIsMaskedOnlyWhereItWasUsed(t *testing.T) {
	if got := NewScrubber("4711", "production").Text("4711 in production"); got != "4711 in production" {
		t.Error(got)
	}
	if got := MaskShort("e="+Mask, []string{"e"}); got != Mask+"="+Mask {
		t.Error(got)
	}
}
