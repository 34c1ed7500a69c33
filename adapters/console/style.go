package console

import (
	"io"
	"os"

	"github.com/charmbracelet/x/term"
)

// style is a list of SGR parameters, each followed by a semicolon, so that styles add
// up by concatenation. Only the basic colours are used: they follow the user's theme.
type style string

const (
	plain     style = ""
	bold      style = "1;"
	faint     style = "2;"
	italic    style = "3;"
	underline style = "4;"
	struck    style = "9;"
	red       style = "31;"
	green     style = "32;"
	yellow    style = "33;"
	magenta   style = "35;"
	cyan      style = "36;"
)

// page is what cards are laid out for. The zero page is a pipe: plain and unwrapped.
type page struct {
	width  int
	colour bool
}

// The size of a terminal that does not report one.
const defaultWidth, defaultHeight = 80, 24

// pageOf describes out as it is now.
func pageOf(out io.Writer) page {
	fd, ok := terminalOf(out)
	if !ok {
		return page{}
	}
	width, _, err := term.GetSize(fd)
	if err != nil || width == 0 {
		width = defaultWidth
	}
	return page{width: width, colour: os.Getenv("NO_COLOR") == ""}
}

// terminalOf returns the descriptor of a reader or writer that is a terminal able to move its cursor.
func terminalOf(stream any) (fd uintptr, ok bool) {
	file, ok := stream.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	return file.Fd(), term.IsTerminal(file.Fd())
}

func (p page) paint(s style, text string) string {
	if !p.colour || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s[:len(s)-1]) + "m" + text + "\x1b[m"
}

// narrower is the page that is left beside a margin.
func (p page) narrower(margin int) page {
	if p.width > 0 {
		p.width = max(p.width-margin, 1)
	}
	return p
}
