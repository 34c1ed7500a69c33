//go:build goolm

package e2e

import (
	"encoding/json"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/matrixtest"
	"github.com/reprise/reprise/internal/modeltest"
)

var (
	codeElement = regexp.MustCompile(`(?s)<code[^>]*>(.*?)</code>`)
	liveMarkup  = regexp.MustCompile(`<(?:a|img|script|mx-reply|font)\b`)
)

func TestMatrixCardShowsTheWholeCall(t *testing.T) {
	clearAndEncrypted(t, func(t *testing.T, r *rig) {
		r.up()
		lines := numbered(700)
		script := "echo '``` </code></pre><font color=white> A\u202EB\n" + strings.Join(lines, "\n") + "'; touch the-very-end"
		args, _ := json.Marshal(map[string]string{"command": script})
		r.model.Queue(calling("shell", string(args)))
		r.ask(r.alice, "!execute go")
		r.see("Approve: !approve")

		var code strings.Builder
		for _, m := range r.room.Messages(r.user) {
			if strings.Contains(m.Body+m.FormattedBody, "\u202E") || strings.Contains(m.FormattedBody, "<font") {
				t.Errorf("not escaped: %.500s", m.FormattedBody)
			}
			for _, element := range codeElement.FindAllStringSubmatch(m.FormattedBody, -1) {
				code.WriteString(html.UnescapeString(element[1]))
			}
		}
		for name, text := range map[string]string{"body": r.screen(), "HTML": code.String()} {
			if !strings.Contains(text, "``` </code></pre><font color=white> A\\u202EB") || !inOrder(text, append(lines, "; touch the-very-end", "!deny ")...) {
				t.Errorf("the %s does not show it whole before the buttons:\n%s", name, r.room.Transcript())
			}
		}
	})
}

func TestMatrixModelTextIsInert(t *testing.T) {
	r := sharedRig(t, false)
	r.up()
	text := "@room <!channel> " + r.bob.UserID.String() + " [bob](https://matrix.to/#/" + r.bob.UserID.String() + ")" +
		" https://example.org/bare [label](https://example.org/linked) ![](https://example.org/image) [x](javascript:void(0))" +
		` <a href="https://example.org/raw">raw</a> <img src="mxc://localhost/x"> <mx-reply>hidden</mx-reply> <script>x</script> the end`
	// It is posted while it streams, and then edited.
	release := make(chan struct{})
	r.model.Queue(modeltest.Reply{Text: text, Hold: release})
	r.ask(r.carol, "go")
	r.see("the end")
	close(release)
	matrixtest.Await(t, func() bool { return !strings.Contains(r.screen(), "!stop") }, r.room.Transcript)

	for _, content := range r.contents() {
		prose := codeElement.ReplaceAllString(content.FormattedBody, "")
		if len(content.Mentions.UserIDs) > 0 || strings.Contains(content.Body+prose, "@room") || liveMarkup.MatchString(prose) || strings.Contains(prose, "https://") {
			t.Errorf("not inert: %+v", content)
		}
	}
	r.shows("example.org/linked", 1)
}

func TestMatrixTwoPersonApprovalMustBeEncrypted(t *testing.T) {
	r := sharedRig(t, true)
	r.config = "tools: {shell: {approval: two_person}}"
	r.up()
	card, code := r.propose(r.alice)
	if strings.Contains(card.Body, "✅") {
		t.Errorf("the card offers a reaction:\n%s", card.Body)
	}
	// The homeserver could have made up either of these.
	r.room.React(r.bob, card.ID, "✅")
	r.room.Say(r.bob, post{Text: "!approve " + code, Thread: card.Thread, Clear: true})
	r.room.Say(r.alice, post{Text: "!mode", Thread: card.Thread})
	r.see("The mode is")
	r.room.Say(r.alice, post{Text: "!approve " + code, Thread: card.Thread})
	r.see("neither asked for it nor wrote it") // so it is still open
	if r.file("log") != "" {
		t.Fatal(r.room.Transcript())
	}

	r.room.Say(r.bob, post{Text: "!approve " + code, Thread: card.Thread})
	if r.see("Added."); r.file("log") != "ran\n" {
		t.Error(r.room.Transcript())
	}
}
