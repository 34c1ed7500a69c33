package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestRetentionIsOffUnlessGivenInDays(t *testing.T) {
	read := func(text string) (*Config, error) {
		path := filepath.Join(t.TempDir(), "reprise.yaml")
		if err := os.WriteFile(path, []byte("data_dir: data\n"+text), 0o600); err != nil {
			t.Fatal(err)
		}
		return Load(path, func(string) string { return "" })
	}
	for text, want := range map[string]Retention{"": {}, "retention: {outputs: 30d}": {Outputs: 30 * 24 * time.Hour}} {
		if c, err := read(text); err != nil || c.Retention != want {
			t.Errorf("%q gives %+v, %v", text, c, err)
		}
	}
	for _, term := range []string{"3m", "90", "0d", "-1d", "1.5d", "999999999d"} {
		if _, err := read("retention: {transcripts: " + term + "}"); err == nil || !strings.Contains(err.Error(), "number of days") {
			t.Errorf("%s gives %v", term, err)
		}
	}
}
