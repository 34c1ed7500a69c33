package knowledge

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/testenv"
)

// BenchmarkManual indexes the PostgreSQL manual once and ten times over, and asks it labelled questions.
func BenchmarkManual(b *testing.B) {
	manual := os.Getenv("REPRISE_TEST_MANUAL")
	if manual == "" {
		b.Skip("set REPRISE_TEST_MANUAL to the html folder of postgresql-doc-15")
	}
	questions := string(must(os.ReadFile(filepath.Join(testenv.Data(b, "knowledge"), "questions.tsv"))))
	for _, database := range []string{"sqlite", "postgres"} {
		for _, copies := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/%dx", database, copies), func(b *testing.B) {
				dir, url := b.TempDir(), ""
				for i := range copies {
					check(os.CopyFS(filepath.Join(dir, fmt.Sprint(i)), os.DirFS(manual)))
				}
				if database == "postgres" {
					url = testenv.Postgres(b)
				}
				x := open(b, b.TempDir(), url, nil, Folder{Path: dir})
				start := time.Now()
				check(x.Sync(b.Context()))
				indexing := time.Since(start)

				var times []float64
				answered := 0
				for b.Loop() {
					for line := range strings.Lines(questions) {
						question, pages, _ := strings.Cut(line, "\t")
						start := time.Now()
						result := must(x.search(b.Context(), in("slack:A"), question))
						times = append(times, time.Since(start).Seconds()*1000)
						if slices.ContainsFunc(result.Passages, func(h hit) bool {
							return slices.Contains(strings.Fields(pages), strings.TrimSuffix(filepath.Base(h.File), ".html"))
						}) {
							answered++
						}
					}
				}
				slices.Sort(times)
				b.ReportMetric(float64(must(x.Sources(b.Context(), in("slack:A")))[0].Passages), "passages")
				b.ReportMetric(indexing.Seconds(), "index-s")
				b.ReportMetric(times[len(times)/2], "p50-ms")
				b.ReportMetric(times[len(times)*95/100], "p95-ms")
				if copies == 1 { // else copies of one passage fill the results
					b.ReportMetric(float64(answered)/float64(len(times)), "recall@5")
				}
				start = time.Now()
				check(x.Sync(b.Context()))
				b.ReportMetric(time.Since(start).Seconds()*1000, "unchanged-ms")
			})
		}
	}
}
