package backup

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"testing"

	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// BenchmarkBackup has 100,000 outputs of 1 KB, half of which is random.
func BenchmarkBackup(b *testing.B) {
	from := newSite(b, "")
	check(from.Store.Administer(b.Context(), "", func(tx *storage.Tx) error {
		for range 100_000 {
			random := make([]byte, 256)
			_, _ = rand.Read(random) // it never fails
			must(tx.AddOutput(record.Output{Fields: fmt.Appendf(nil, `{"text":"%x"}`, random), Excerpt: fmt.Sprintf("%x", random)}))
		}
		return nil
	}))
	data := from.backUp(b, false)
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			must(from.Write(b.Context(), io.Discard, false))
		}
	})
	for name, url := range map[string]func(testing.TB) string{"sqlite": func(testing.TB) string { return "" }, "postgres": testenv.Postgres} {
		b.Run("restore/"+name, func(b *testing.B) {
			for b.Loop() {
				must(newSite(b, url(b)).Restore(b.Context(), must(Open(bytes.NewReader(data), ""))))
			}
		})
	}
}
