package extract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"time"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"

	"github.com/reprise/reprise/internal/lazy"
)

const (
	pdfTimeout = time.Minute
	pdfMemory  = 256 << 20
	wasmPage   = 64 << 10
	// keepCompiled is how long after a PDF the reader's machine code, which takes seconds to make, stays in memory.
	keepCompiled = 10 * time.Minute
)

var (
	errNoText = errors.New("is a PDF with no text; if it is a scan, run it through OCR first")
	errLocked = errors.New("is a PDF that needs a password; save a copy without one")
	errBroken = errors.New("is a PDF that is damaged or too complex to read; export it again, or as text")
	errSlow   = errors.New("is a PDF that takes too long to read; split it into several files")
)

func errStart(cause error) error {
	return fmt.Errorf("is a PDF, and the PDF reader does not start here; save it as text: %w", cause)
}

var (
	// turn is held while a PDF is read, so that the memory limit holds for the process. It guards compiled.
	turn     = make(chan struct{}, 1)
	compiled struct {
		cache wazero.CompilationCache
		idle  *time.Timer
	}
)

func dropCompiled() {
	turn <- struct{}{}
	defer func() { <-turn }()
	if compiled.cache != nil {
		_ = compiled.cache.Close(context.Background()) // a failure costs only memory
		compiled.cache = nil
		debug.FreeOSMemory()
	}
}

// fromPDF waits for its turn, and afterwards gives back the memory that it took.
func fromPDF(ctx context.Context, data []byte, timeout time.Duration) (text string, err error) {
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
		if compiled.cache == nil {
			compiled.cache = wazero.NewCompilationCache()
			compiled.idle = time.AfterFunc(keepCompiled, dropCompiled)
		}
		text, err = runPDFium(ctx, data, timeout)
		compiled.idle.Reset(keepCompiled)
		debug.FreeOSMemory() // an idle process would hold it for minutes
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return "", fmt.Errorf("was not read: %w", ctx.Err())
	}
	return text, err
}

// runPDFium runs it as WebAssembly, where a hostile file can reach no file or network, and can be stopped.
func runPDFium(ctx context.Context, data []byte, timeout time.Duration) (string, error) {
	memory, err := unix.Mmap(-1, 0, pdfMemory, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return "", errStart(err)
	}
	defer func() { _ = unix.Munmap(memory) }() // a failure costs only memory
	ctx = experimental.WithMemoryAllocator(ctx, mapping(memory))
	// Only with several workers does the compiler heed its context.
	ctx, cancel := context.WithCancel(experimental.WithCompilationWorkers(ctx, 2))
	defer cancel()
	pool, err := webassembly.Init(webassembly.Config{
		Context: ctx, MaxTotal: 1, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithCompilationCache(compiled.cache).WithMemoryLimitPages(pdfMemory / wasmPage).WithCloseOnContextDone(true),
	})
	if err != nil {
		return "", errStart(err)
	}
	defer pool.Close()
	debug.FreeOSMemory() // what the compiler left must not add to what the file takes
	defer time.AfterFunc(timeout, cancel).Stop()

	text, err := pages(ctx, pool, data)
	if err != nil && ctx.Err() != nil {
		return "", errSlow
	}
	return text, err
}

func pages(ctx context.Context, pool pdfium.Pool, data []byte) (string, error) {
	reader, err := pool.GetInstanceWithContext(ctx) // its methods turn panics into errors
	if err != nil {
		return "", errBroken
	}
	defer reader.Close()
	opened, err := reader.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) {
		return "", errLocked
	} else if err != nil {
		return "", errBroken
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return "", errBroken
	}
	var out strings.Builder
	for i := range count.PageCount {
		page, err := reader.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}}})
		if err != nil {
			return "", errBroken
		}
		if text := pageText(page.Text); text != "" {
			fmt.Fprintf(&out, "# Page %d\n\n%s\n\n", i+1, text)
		}
		if out.Len() > MaxBytes {
			return "", tooLarge(MaxBytes)
		}
	}
	if out.Len() == 0 {
		return "", errNoText
	}
	return strings.TrimSpace(out.String()), nil
}

var markup = lazy.Regexp("(?m)^ *(#|```|~~~|[-=]+ *$)")

// pageText drops PDFium's marks for hyphens at line ends, and indents what would pass for Markdown's headings.
func pageText(raw string) string {
	text := strings.Map(func(r rune) rune {
		if r == '\uFFFE' || unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, raw)
	return markup().ReplaceAllString(strings.TrimSpace(text), "    $0")
}
