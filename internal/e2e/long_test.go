package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/slacktest"
)

// The stand-in fails the test for a message over any of Slack's limits.
func TestSlackTurnOf200CallsFitsAndEveryCallIsViewable(t *testing.T) {
	s, model := serve(t)
	name := func(i int) string { return fmt.Sprintf("file-%03d-%s", i, strings.Repeat("x", 60)) }
	for round := range 10 {
		reply := modeltest.Reply{Text: strings.Repeat("Next batch. ", 20)}
		for i := round * 20; i < round*20+20; i += 2 {
			reply.Calls = append(reply.Calls,
				modeltest.Call{Name: "write_file", Args: fmt.Sprintf(`{"path":%q,"content":%q}`, name(i), strings.Repeat("line\n", 100))},
				modeltest.Call{Name: "read_file", Args: fmt.Sprintf(`{"path":%q}`, name(i+1))})
		}
		model.Queue(reply)
	}
	model.Queue(modeltest.Reply{Text: "That is all."})
	s.Mention(s.people["alice"], s.channel, "!execute go")
	s.WaitText("That is all.")
	card := s.WaitButton("View full output")
	if !strings.Contains(s.screen(), "175 earlier calls, of which 87 did not succeed") || len(s.BotMessages()) > 4 {
		t.Error(s.Transcript())
	}
	s.Press(s.people["carol"], card, "View full output")
	whole := string(s.WaitFile("calls.txt").Data)
	for i := range 200 {
		if !strings.Contains(whole, name(i)) {
			t.Errorf("call %d is not in the file", i)
		}
	}
}

func TestSlackAttachmentsAndKnowledgeStayWhereTheyWereGiven(t *testing.T) {
	t.Parallel()
	s, model := workspace(t, slacktest.Options{RateScale: 20}), modeltest.New(t)
	s.launch(t, model, "")
	alice, other := s.people["alice"], s.Channel("other")
	s.Share(alice, s.channel, "@reprise !knowledge add", slacktest.File{Name: "pay.md", Data: []byte("# Pay\n\nThe bonus is confidential-7.")})
	s.WaitText("Added")
	s.Share(alice, other, "@reprise !knowledge add", slacktest.File{Name: "menu.md", Data: []byte("# Menu\n\nSoup is a bonus.")})
	s.WaitText("Added menu.md")

	finds := func(channel slacktest.Channel, calls ...modeltest.Call) bool {
		answer := fmt.Sprint("Answer ", len(model.Requests()), ".")
		model.Queue(modeltest.Reply{Calls: calls}, modeltest.Reply{Text: answer})
		s.Mention(alice, channel, "look")
		s.WaitText(answer)
		requests := model.Requests()
		return strings.Contains(string(requests[len(requests)-1].Body), "confidential-7")
	}
	search := modeltest.Call{Name: "knowledge_search", Args: `{"query":"bonus"}`}
	if !finds(s.channel, search) || finds(other, search) {
		t.Errorf("knowledge should answer in its own channel only:\n%s", s.Transcript())
	}
	if finds(s.channel, modeltest.Call{Name: "read_file", Args: `{"path":"@thread/pay.md"}`},
		modeltest.Call{Name: "grep", Args: `{"path":"@thread/../..","pattern":"bonus"}`}, modeltest.Call{Name: "grep", Args: `{"pattern":"bonus"}`}) {
		t.Errorf("another thread read the attachment:\n%s", s.Transcript())
	}
}

func TestSlackHomeShowsEachPersonWhatWaitsForThem(t *testing.T) {
	s, model := serve(t)
	model.Queue(modeltest.Reply{Calls: []modeltest.Call{{Name: "shell", Args: `{"command":"true"}`}}})
	s.Mention(s.people["carol"], s.channel, "!execute go")
	code := codeLine.FindStringSubmatch(s.WaitButton("Approve").Text)[1]
	for user, want := range map[slacktest.User]string{s.people["alice"]: code, s.people["bob"]: "Nothing.", s.Guest("gil"): "Only members"} {
		if home := s.OpenHome(user); !strings.Contains(home.Text, want) {
			t.Errorf("the Home tab of %v lacks %q:\n%s", user, want, home.Text)
		}
	}
}
