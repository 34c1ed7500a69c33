package e2e

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reprise/reprise/internal/mcptest"
	"github.com/reprise/reprise/internal/modeltest"
)

// TestRealTools runs the conversations with MCP servers and Chromium, which are slow and the same on every platform.
//
//	everything [oauth]  serve server-everything at $EVERYTHING, behind a login if so asked
//	authorise           open the latest login link, and set $ADDRESS to where that leads
//	site VARIABLE       serve a login page, which logs each password in ../VARIABLE.log
func TestRealTools(t *testing.T) {
	t.Parallel()
	table := commands()
	for name, do := range map[string]func(step){"everything": step.everything, "authorise": step.authorise, "site": step.site} {
		table[name] = func(ts *testscript.TestScript, _ bool, args []string) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			do(step{play: ts.Value(playKey{}).(*play), TestScript: ts, ctx: ctx, args: args})
		}
	}
	testscript.Run(t, testscript.Params{Dir: "testdata/real", Cmds: table, Setup: func(env *testscript.Env) error {
		t := env.T().(testing.TB)
		return setUp(t, env, newSlack(t))
	}})
}

func (s step) listen(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	s.t.Cleanup(server.Close)
	return server.URL
}

func (s step) everything() {
	address, _ := mcptest.Everything(s.t, "streamableHttp")
	if len(s.args) > 0 {
		inner, err := url.Parse(address)
		s.Check(err)
		issuer, proxy := mcptest.NewIssuer(s.t), httputil.NewSingleHostReverseProxy(inner)
		address = s.listen(func(w http.ResponseWriter, r *http.Request) {
			if !issuer.Guard(w, r) {
				proxy.ServeHTTP(w, r)
			}
		})
	}
	s.export("EVERYTHING", address+"/mcp")
}

func (s step) authorise() {
	for _, m := range slices.Backward(s.stage.(*slack).BotMessages()) {
		if link := regexp.MustCompile("http://\\S+/authorize[^\\s`]+").FindString(m.Text); link != "" {
			if !strings.HasPrefix(m.Channel, "D") {
				s.Fatalf("the link is not in a DM: %v", m)
			}
			address, err := mcptest.Authorise(s.t.Context(), link)
			s.Check(err)
			s.Setenv("ADDRESS", address)
			return
		}
	}
	s.Fatalf("there is no link in:\n%s", s.screen())
}

func (s step) site() {
	log, err := os.Create(s.MkAbs("../" + s.args[0] + ".log"))
	s.Check(err)
	s.t.Cleanup(func() { _ = log.Close() })
	s.export(s.args[0], s.listen(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if password := r.PostFormValue("password"); password != "" {
			fmt.Fprintln(log, password)
			fmt.Fprintf(w, `<h1>Welcome, %s</h1><p>Your password is %s.`, html.EscapeString(r.PostFormValue("user")), html.EscapeString(password))
			return
		}
		fmt.Fprint(w, `<h1>Log in</h1><form method=post><label>User <input name=user></label>
			<label>Password <input name=password type=password></label><button>Sign in</button></form>`)
	}))
}

func TestSlackToolsForm(t *testing.T) {
	s, model := serve(t)
	alice, carol := s.people["alice"], s.people["carol"]
	s.Mention(alice, s.channel, "!tools file")
	card := s.WaitButton("Choose tools")
	choose := map[string][]string{"In chat mode": {"read_file"}, "In execute mode": {}}
	s.Press(carol, card, "Choose tools")
	s.Submit(s.WaitForm(carol), choose)
	s.WaitText("Only an approver can change the tools")

	s.Press(alice, card, "Choose tools")
	form := s.WaitForm(alice)
	if slices.Contains(form.Field("In plan mode").Options, "write_file") || !slices.Contains(form.Field("In execute mode").Values, "write_file") {
		t.Errorf("the form is %+v", form)
	}
	s.Submit(form, choose)
	s.WaitText("Tools: ")
	for i, c := range []struct{ mode, has, lacks string }{{"chat", "read_file", "list_files"}, {"plan", "list_files", "write_file"}, {"execute", "http_request", "write_file"}} {
		model.Queue(modeltest.Reply{Text: "Now in " + c.mode})
		s.Reply(alice, card, "@reprise !"+c.mode+" hello")
		s.WaitText("Now in " + c.mode)
		if tools := model.Requests()[i].Tools; !slices.Contains(tools, c.has) || slices.Contains(tools, c.lacks) {
			t.Errorf("%s offers %v", c.mode, tools)
		}
	}
}
