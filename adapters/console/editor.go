package console

import (
	"fmt"
	"math"
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/reprise/reprise/bot/chat"
)

// A paste past either limit is shown as a placeholder, which keeps typing quick.
const (
	maxShownPaste      = 2000 // bytes
	maxShownPasteLines = 20
)

// editor is the entry being typed, and those before it.
type editor struct {
	area    textarea.Model
	history []string
	at      int      // the entry of history on show; len(history) for the draft
	draft   string   // what was being typed before going back in history
	pastes  []string // pairs of a placeholder and the text it stands for
}

func newEditor() editor {
	area := textarea.New()
	area.ShowLineNumbers = false
	area.DynamicHeight = true
	area.MaxWidth = 0
	area.MaxContentHeight = math.MaxInt32 // unset, the height on screen would limit the text
	area.SetVirtualCursor(false)
	area.SetStyles(textarea.Styles{Cursor: textarea.CursorStyle{Blink: true}})
	area.KeyMap.InsertNewline.SetKeys("alt+enter", "shift+enter", "ctrl+j")
	area.Focus()
	return editor{area: area}
}

// fit sets the label and the most room that the editor may take.
func (e *editor) fit(label string, width, height int) {
	e.area.SetPromptFunc(ansi.StringWidth(label), func(row textarea.PromptInfo) string {
		if row.LineNumber == 0 {
			return label
		}
		return ""
	})
	e.area.MaxHeight = height
	e.area.SetWidth(width)
}

func (e *editor) view() (string, *tea.Cursor) { return e.area.View(), e.area.Cursor() }

func (e *editor) empty() bool { return e.area.Value() == "" }

// text is the entry, with what was pasted in place of each placeholder.
func (e *editor) text() string {
	return strings.Trim(strings.NewReplacer(e.pastes...).Replace(e.area.Value()), "\n")
}

// shelve moves the entry to the history.
func (e *editor) shelve() {
	entry := e.area.Value()
	repeated := len(e.history) > 0 && e.history[len(e.history)-1] == entry
	if strings.TrimSpace(entry) != "" && !repeated {
		e.history = append(e.history, entry)
	}
	e.at = len(e.history)
	e.area.Reset()
}

func (e *editor) press(key tea.KeyPressMsg) {
	row := e.area.LineInfo()
	switch key.String() {
	case "up", "ctrl+p":
		if e.area.Line() == 0 && row.RowOffset == 0 && e.at > 0 {
			e.recall(e.at - 1)
			return
		}
	case "down", "ctrl+n":
		if e.area.Line() == e.area.LineCount()-1 && row.RowOffset == row.Height-1 && e.at < len(e.history) {
			e.recall(e.at + 1)
			return
		}
	}
	e.update(key)
}

func (e *editor) recall(at int) {
	if e.at == len(e.history) {
		e.draft = e.area.Value()
	}
	entry := e.draft
	if e.at = at; at < len(e.history) {
		entry = e.history[at]
	}
	e.area.Reset()
	e.update(tea.PasteMsg{Content: entry})
}

// paste inserts text, or says why not. The text area would turn tabs into spaces and
// drop or obey hidden characters, so text that has them is kept aside too, and sent as it came.
func (e *editor) paste(text string) (refusal string) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	if why := flaw(text); why != "" {
		return "Not pasted: the text " + why
	}
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	if len(text) > maxShownPaste || lines > maxShownPasteLines || strings.ContainsAny(text, "\t\ufffd") || chat.VisibleCode(text) != text {
		placeholder := fmt.Sprintf("[paste %d: %d bytes]", len(e.pastes)/2+1, len(text))
		e.pastes = append(e.pastes, placeholder, text)
		text = placeholder
	}
	e.update(tea.PasteMsg{Content: text})
	return ""
}

// update drops the text area's commands, which would run a clipboard program.
func (e *editor) update(msg tea.Msg) { e.area, _ = e.area.Update(msg) }
