package audit

import (
	"io"
	"runtime"
	"testing"

	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage/record"
)

// BenchmarkMillion takes minutes to fill its log.
func BenchmarkMillion(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { million(b, "") })
	b.Run("postgres", func(b *testing.B) { million(b, testenv.Postgres(b)) })
}

func million(b *testing.B, url string) {
	r, ctx := newRig(b, url), b.Context()
	r.write("slack:C2", record.Entry{Kind: record.EntrySetting})
	for range 200 {
		r.fill(5000)
		r.seal()
	}
	for _, job := range []struct {
		name string
		do   func()
	}{
		{"verify", func() { must(r.Verify(ctx, Trust{})) }},
		{"latest of a busy channel", func() { must(r.Latest(ctx, Filter{Channel: "slack:C1"}, 20)) }},
		{"latest of a quiet channel", func() { must(r.Latest(ctx, Filter{Channel: "slack:C2"}, 20)) }},
		{"latest with no match", func() { must(r.Latest(ctx, Filter{Channel: "slack:C1", Tool: "none"}, 20)) }},
		{"write and seal one", func() { r.fill(1); r.seal() }},
		{"idle", func() { check(r.sealIfDue(ctx)) }},
		{"csv", func() { check(r.WriteCSV(ctx, io.Discard, Filter{})) }},
	} {
		b.Run(job.name, func(b *testing.B) {
			for b.Loop() {
				job.do()
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.HeapSys)/1e6, "peak-heap-MB")
		})
	}
}
