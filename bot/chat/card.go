package chat

import (
	"strings"

	"github.com/reprise/reprise/storage/record"
)

// Card is what one message shows. Every string in it is literal text: an adapter
// must let none of it act as markup, a mention or a terminal control.
type Card struct {
	Summary string // one short line, for notifications
	Blocks  []Block
	Buttons []Button // shown only after every block has been shown whole
	Notify  []UserID // who the card asks for
	Over    bool     // nothing waits for them: they are only to know of it
	Live    bool     // work is under way, and the card will change by itself
	// Conceal asks that what the person types next is not shown, where the platform can see to that.
	Conceal bool
	// File, if set, is all that the card holds besides its Summary. It is posted once, and never edited.
	File *File
}

// Call is the words before the mentions of those whom the card notifies.
func (c Card) Call() string {
	if c.Over {
		return "For"
	}
	return "Waiting for"
}

// Empty reports whether the card is not worth a message.
func (c Card) Empty() bool { return len(c.Blocks) == 0 && c.File == nil }

// File is a file for people to download. An image shows in the thread.
type File struct {
	Name string
	Type string // a media type
	Data []byte
}

// Button offers an invocation. Where there are no buttons, its typed twin is shown.
type Button struct {
	Label      string
	Tone       Tone
	Invocation Invocation
	// Reaction, if set, is the emoji that presses it where there are no buttons.
	Reaction string
	// Opens marks a button that may open a form; see [Inbox.Form].
	Opens bool
	// Strict marks a button whose press does not count if it is [Event.Forgeable].
	Strict bool
}

// Tone is how much a button stands out.
type Tone int

// The tones.
const (
	Neutral Tone = iota
	Primary
	Danger
)

// Block is one of the block types of this package.
//
//sumtype:decl
type Block interface{ block() }

type (
	// Paragraph is running text. It may hold line breaks.
	Paragraph struct{ Text Text }
	// Heading titles what follows.
	Heading struct{ Text Text }
	// Note is small print.
	Note struct{ Text Text }
	// Quote is quoted text.
	Quote struct{ Text Text }
	// Code is preformatted text.
	Code struct{ Language, Source string }
	// List is a list, flattened: nesting is each item's depth.
	List struct{ Items []Item }
	// Table has as many cells in each row as in its head. A cell may be empty.
	Table struct {
		Head []Text
		Rows [][]Text
	}
	// Steps shows calls and how far each has come, one a line.
	Steps struct{ Rows []Step }
	// Rule is a dividing line.
	Rule struct{}
)

func (Paragraph) block() {}
func (Heading) block()   {}
func (Note) block()      {}
func (Quote) block()     {}
func (Code) block()      {}
func (List) block()      {}
func (Table) block()     {}
func (Steps) block()     {}
func (Rule) block()      {}

// Item is one entry of a [List].
type Item struct {
	Depth  int // 0 at the top
	Number int // 0 for a bullet
	Text   Text
}

// Step is one line of [Steps].
type Step struct {
	Mark Mark
	Text Text
}

// Mark is the symbol before a [Step].
type Mark string

// The marks.
const (
	MarkPending Mark = "○"
	MarkRunning Mark = "▸"
	MarkWaiting Mark = "…"
	MarkDone    Mark = "✓"
	MarkSkipped Mark = "–"
	MarkFailed  Mark = "✗"
	MarkUnknown Mark = "?"
)

// Text is a run of styled spans.
type Text []Span

// String is the text without its styles.
func (t Text) String() string {
	var b strings.Builder
	for _, span := range t {
		b.WriteString(span.Text)
	}
	return b.String()
}

// Span is text in one style.
type Span struct {
	Text  string
	Style Style
	URL   string // if set, an http, https or mailto link
	User  UserID // if set, the span names this person, and Text is their local id
}

// Style is a set of text styles.
type Style uint8

// The styles.
const (
	Bold Style = 1 << iota
	Italic
	Strike
	Mono
)

// Mode is a conversation's mode, for platforms that show it beside their prompt.
type Mode = record.Mode

// Modes lists every mode.
func Modes() []Mode { return record.Modes() }
