package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/reprise/reprise/bot/chat"
)

// redrawEvery is how often, at most, live cards are laid out.
const redrawEvery = 50 * time.Millisecond

type (
	// liveMsg carries the live cards. It is urgent if part of them is about to be printed.
	liveMsg struct {
		cards   []chat.Card
		urgent  bool
		conceal bool
	}
	// settledMsg reports the stored mode once the first so many acts have settled.
	settledMsg struct {
		acts int
		mode chat.Mode
	}
	redrawMsg struct{}
	closeMsg  struct{}
)

// prompt is the part of the screen under the scrollback: live cards, the editor and a hint.
type prompt struct {
	page   page
	height int
	editor editor
	mode   chat.Mode
	notice string // replaces the hint until the next key

	conceal   bool // a secret is being asked for
	live      []chat.Card
	liveRows  []string
	redrawDue bool

	acts          chan<- act // closed when the person leaves
	sent, settled int
	left          bool
}

func newPrompt(p page, mode chat.Mode, live []chat.Card, acts chan<- act) *prompt {
	m := &prompt{page: p, height: defaultHeight, editor: newEditor(), mode: mode, live: live, acts: acts}
	m.fitEditor()
	return m
}

func (*prompt) Init() tea.Cmd { return nil }

func (m *prompt) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if m.left {
		if _, ok := msg.(closeMsg); ok {
			return m, tea.Quit
		}
		return m, nil
	}
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.page.width, m.height = msg.Width, msg.Height
		m.fitEditor()
		m.layOutLive()
	case tea.KeyPressMsg:
		m.notice = ""
		return m, m.press(msg)
	case tea.PasteMsg:
		m.notice = m.editor.paste(msg.Content)
	case liveMsg:
		if m.conceal != msg.conceal { // neither may a draft become a secret, nor half a secret a draft
			m.clear()
		}
		m.live, m.conceal = msg.cards, msg.conceal
		if msg.urgent {
			m.layOutLive()
		} else if !m.redrawDue {
			m.redrawDue = true
			return m, tea.Tick(redrawEvery, func(time.Time) tea.Msg { return redrawMsg{} })
		}
	case redrawMsg:
		m.redrawDue = false
		m.layOutLive()
	case settledMsg:
		// An older report would undo a Shift+Tab that is still on its way.
		if m.settled = msg.acts; m.settled == m.sent {
			m.mode = msg.mode
			m.fitEditor()
		}
	case closeMsg:
		m.left = true
		return m, tea.Quit
	}
	return m, nil
}

func (m *prompt) press(key tea.KeyPressMsg) tea.Cmd {
	switch name := key.String(); {
	case name == "enter":
		m.submit()
	case name == "shift+tab":
		modes := chat.Modes()
		next := modes[(slices.Index(modes, m.mode)+1)%len(modes)]
		if m.send(act{invocation: &chat.Invocation{Command: "mode", Text: string(next)}}) {
			m.mode = next
			m.fitEditor()
		}
	case name == "ctrl+c" && !m.editor.empty():
		m.clear()
	case name == "esc", name == "ctrl+c" && m.busy():
		m.send(act{invocation: &chat.Invocation{Command: "stop"}})
	case name == "ctrl+c", name == "ctrl+d" && m.editor.empty():
		m.left = true
		close(m.acts)
	case name == "ctrl+z":
		return tea.Suspend
	default:
		m.editor.press(key)
	}
	return nil
}

func (m *prompt) submit() {
	text := m.editor.text()
	if why := flaw(text); why != "" {
		m.notice = "Not sent: the message " + why
	} else if strings.TrimSpace(text) == "" || m.send(act{mode: m.mode, text: text, secret: m.conceal}) {
		m.clear()
	}
}

// clear empties the editor, into the history unless it holds a secret.
func (m *prompt) clear() {
	if m.conceal {
		m.editor.area.Reset()
	}
	m.editor.shelve()
}

func (m *prompt) send(a act) bool {
	select {
	case m.acts <- a:
		m.sent++
		return true
	default:
		m.notice = fmt.Sprintf("Not sent: %d earlier entries are still being stored. Try again in a moment.", maxUnsent)
		return false
	}
}

func (m *prompt) busy() bool { return m.settled < m.sent || len(m.live) > 0 }

func (m *prompt) fitEditor() { m.editor.fit(m.page.label(m.mode), m.page.width, max(m.height/3, 1)) }

// layOutLive breaks every line itself: here the terminal would clip, not wrap.
func (m *prompt) layOutLive() {
	m.liveRows = nil
	for _, card := range m.live {
		lines := m.page.card(card)
		for _, line := range lines {
			m.liveRows = append(m.liveRows, strings.Split(ansi.Hardwrap(line, m.page.width, true), "\n")...)
		}
		if len(lines) > 0 {
			m.liveRows = append(m.liveRows, "")
		}
	}
}

func (m *prompt) View() tea.View {
	if m.left {
		return tea.NewView("")
	}
	editor, cursor := m.editor.view()
	if m.conceal {
		const label = "secret> "
		editor, cursor.X, cursor.Y = label, len(label), 0
	}
	below := append(strings.Split(editor, "\n"), m.hint()...)
	// A row that scrolled off the screen could not be redrawn, so only the latest are shown.
	live := m.liveRows
	if room := max(m.height-len(below)-1, 0); len(live) > room {
		live = slices.Clone(live[len(live)-room:])
		if room > 0 {
			live[0] = m.page.paint(faint, "⋮")
		}
	}
	view := tea.NewView(strings.Join(slices.Concat(live, below), "\n"))
	cursor.Y += len(live)
	view.Cursor = cursor
	return view
}

func (m *prompt) hint() []string {
	text, s := "Shift+Tab mode · !help · Ctrl+D leaves", faint
	switch {
	case m.notice != "":
		text, s = m.notice, red
	case m.conceal:
		text = "Nothing shows as you type · Esc stops"
	case m.busy():
		text = "Working · Esc stops"
	}
	return m.page.lines(m.page.prose(chat.Text{{Text: text}}, s))
}

// label is the prompt for a mode, in a colour that warms with what the mode may do.
func (p page) label(mode chat.Mode) string {
	colours := []style{green, cyan, yellow}
	return p.paint(bold+colours[max(slices.Index(chat.Modes(), mode), 0)%len(colours)], string(mode)+">") + " "
}
