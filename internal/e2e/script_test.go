package e2e

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/testenv"
)

// patience bounds a wait. It decides only how soon a broken test says so.
const patience = 40 * time.Second

// stage is a platform as the people on it see it.
type stage interface {
	env() []string
	// start runs the bot, and returns when it can be talked to.
	start(ctx context.Context, bot *exec.Cmd) error
	say(who, text string, addressed bool)
	press(who, label string, times int) error
	// confide answers a request for a secret. It fails until one has come.
	confide(who, value string) error
	upload(who, text, name string, data []byte)
	// file returns the latest that the bot has sent whose name ends so, or nil.
	file(suffix string) []byte
	// screen is all that the bot has shown anyone.
	screen() string
}

// play is one run of one script.
type play struct {
	stage
	t       testing.TB
	model   *modeltest.Server
	vars    []string
	bot     *exec.Cmd
	release chan struct{}
	log     console

	mu   sync.Mutex
	cues map[string]modeltest.Reply // replies that wait for a request with their text
}

type playKey struct{}

func setUp(t testing.TB, env *testscript.Env, s stage) error {
	p := &play{stage: s, t: t, model: modeltest.New(t), release: make(chan struct{}), cues: map[string]modeltest.Reply{}}
	config := filepath.Join(env.WorkDir, "reprise.yaml")
	more, err := os.ReadFile(config)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	env.Cd = filepath.Join(env.WorkDir, "ws")
	env.Vars = append(append(env.Vars, p.model.Env()...), s.env()...)
	env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
	env.Setenv("EXAMPLES", filepath.Join(testenv.Root(), "examples"))
	env.Setenv("REPRISE_CONFIG", config)
	env.Setenv("REPRISE_DATA_DIR", filepath.Join(env.WorkDir, "data"))
	env.Setenv("REPRISE_WORKSPACE", env.Cd)
	p.vars, env.Values[playKey{}] = env.Vars, p
	env.Defer(func() {
		p.kill()
		if testing.Verbose() {
			t.Log("the screen shows:\n" + p.screen())
		}
		if n := p.model.Pending() + len(p.cues); n > 0 && !t.Failed() && !t.Skipped() {
			t.Errorf("the model was never asked for %d of its replies", n)
		}
	})
	// Each platform supplies its own ids, as $ALICE and so on.
	inYAML := func(name string) string {
		if env.Getenv(name) == "" { // the script sets it later, and the bot reads it
			return "${" + name + "}"
		}
		if value := env.Getenv(name); strings.IndexAny(value, "@!") == 0 { // as Matrix ids do
			return strconv.Quote(value)
		}
		return env.Getenv(name)
	}
	text := os.Expand(string(more), inYAML)
	if env.Getenv("ALICE") != "" && !strings.Contains(text, "admins:") {
		text += os.Expand("admins: [$ALICE]\napprovers: [$BOB]\nmembers: [$CAROL]\nchannels: {$CHANNEL: {level: edit}}\n", inYAML)
	}
	return errors.Join(os.WriteFile(config, []byte(text), 0o600), os.MkdirAll(env.Cd, 0o700))
}

func (p *play) kill() {
	if p.bot != nil {
		_ = p.bot.Process.Kill()
		_ = p.bot.Wait()
		p.bot = nil
	}
}

// step is one command of a script, with its arguments after any -n.
type step struct {
	*play
	*testscript.TestScript
	ctx     context.Context
	negated bool
	n       int
	args    []string
}

func commands() map[string]func(*testscript.TestScript, bool, []string) {
	table := map[string]func(*testscript.TestScript, bool, []string){}
	for name, do := range map[string]func(step){
		"reply":   func(s step) { s.model.Queue(s.reply()) },
		"when":    step.when,
		"picture": step.picture,
		"hold":    func(s step) { s.model.Queue(modeltest.Reply{Text: s.args[0], Hold: s.release}) },
		"release": func(s step) { close(s.release) },
		"fail":    func(s step) { s.model.Queue(modeltest.Reply{Status: s.number(0), Text: s.args[1]}) },
		"start":   step.launch,
		"crash":   func(s step) { s.kill() },
		"say":     func(s step) { s.say(s.args[0], s.args[1], true) },
		"mutter":  func(s step) { s.say(s.args[0], s.args[1], false) },
		"press":   func(s step) { s.until(func() bool { return s.press(s.args[0], s.args[1], s.n) == nil }) },
		"upload":  func(s step) { s.upload(s.args[0], s.args[1], filepath.Base(s.args[2]), []byte(s.ReadFile(s.args[2]))) },
		"fetch": func(s step) {
			s.until(func() bool { return s.file(s.args[0]) != nil })
			s.Check(os.WriteFile(s.MkAbs(s.args[1]), s.file(s.args[0]), 0o600))
		},
		"data":    func(s step) { s.Setenv("DATA", testenv.Data(s.t, s.args[0])) },
		"confide": func(s step) { s.until(func() bool { return s.confide(s.args[0], s.args[1]) == nil }) },
		"join":    step.newcomer,
		"alert":   func(s step) { s.stage.(company).alert(s.args[0]) },
		"offers":  step.offers,
		"nowhere": step.nowhere,
		"otherdb": step.otherDatabase,
		"prune":   step.prune,
		"load":    step.load,
		"service": step.service,
		"code":    step.code,
		"see":     step.see,
		"sent":    step.sent,
		"asked":   func(s step) { s.until(func() bool { return len(s.model.Requests()) == s.number(0) }) },
		"await":   func(s step) { s.until(func() bool { _, err := os.Stat(s.MkAbs(s.args[0])); return err == nil }) },
		"need":    func(s step) { testenv.Program(s.t, s.args[0], "see the tests in docs/architecture.md") },
	} {
		table[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			ctx, cancel := context.WithTimeout(context.Background(), patience)
			defer cancel()
			s := step{ts.Value(playKey{}).(*play), ts, ctx, negated, 1, args}
			if len(args) > 1 && args[0] == "-n" {
				s.n, s.args = s.number(1), args[2:]
			}
			do(s)
		}
	}
	return table
}

func (s step) number(i int) int {
	n, err := strconv.Atoi(s.args[i])
	s.Check(err)
	return n
}

func (s step) reply() modeltest.Reply {
	reply := modeltest.Reply{Text: s.text(0)}
	if s.n > 1 {
		reply.Usage.Input = s.n
	}
	for i := 1; i < len(s.args); i += 2 {
		reply.Calls = append(reply.Calls, modeltest.Call{Name: s.args[i], Args: s.text(i + 1)})
	}
	return reply
}

// when is for requests that are made side by side, and so in no order.
func (s step) when() {
	s.mu.Lock()
	defer s.mu.Unlock()
	cue := s.args[0]
	s.args = s.args[1:]
	s.cues[cue] = s.reply()
	s.model.Script(s.cued)
}

func (p *play) cued(r modeltest.Request) modeltest.Reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := r.Messages[len(r.Messages)-1].Text
	for cue, reply := range p.cues {
		if cue == r.Model || strings.Contains(last, cue) {
			delete(p.cues, cue)
			return reply
		}
	}
	p.t.Errorf("no reply waits for %q", last)
	return modeltest.Reply{Text: "Unexpected."}
}

func (s step) picture() {
	var data bytes.Buffer
	s.Check(png.Encode(&data, image.NewGray(image.Rect(0, 0, 2, 2))))
	s.Check(os.WriteFile(s.MkAbs(s.args[0]), data.Bytes(), 0o600))
}

// text is an argument or, for "<FILE", that file of the archive.
func (s step) text(i int) string {
	if name, ok := strings.CutPrefix(s.args[i], "<"); ok {
		return strings.ReplaceAll(s.ReadFile("../"+name), "$WORK", s.Getenv("WORK"))
	}
	return s.args[i]
}

func (s step) launch() {
	bot := exec.Command(binary)
	bot.Dir, bot.Stderr = s.MkAbs("."), io.MultiWriter(s.t.Output(), &s.log)
	for _, variable := range s.vars { // as the script has left them
		name, _, _ := strings.Cut(variable, "=")
		bot.Env = append(bot.Env, name+"="+s.Getenv(name))
	}
	err := s.start(s.ctx, bot)
	if bot.Process != nil {
		s.bot = bot
	}
	s.Check(err)
}

func (s step) until(done func() bool) {
	for tick := time.Tick(5 * time.Millisecond); !done(); {
		select {
		case <-tick:
		case <-s.ctx.Done():
			s.Fatalf("it did not happen. The model has had %d requests, and the screen shows:\n%s", len(s.model.Requests()), s.screen())
		}
	}
}

func (s step) see() {
	switch {
	case !s.negated:
		s.until(func() bool { return strings.Count(s.screen(), s.args[0]) >= s.n })
	case strings.Count(s.screen(), s.args[0]) >= s.n:
		s.Fatalf("the screen shows it:\n%s", s.screen())
	}
}

func (s step) sent() {
	requests := s.model.Requests()
	last := requests[len(requests)-1]
	text := "model: " + last.Model + "\n" + last.System + "\ntools: " + strings.Join(last.Tools, " ") + "."
	for _, m := range last.Messages {
		text += "\n" + m.Text + strings.Repeat("<image>", m.Images)
	}
	if strings.Contains(text, s.args[0]) == s.negated {
		s.Fatalf("the last request was:\n%s", text)
	}
}

func (s step) offers() {
	requests := s.model.Requests()
	for _, name := range s.args {
		if tools := requests[len(requests)-1].Tools; slices.Contains(tools, name) == s.negated {
			s.Fatalf("%s: the tools were %v", name, tools)
		}
	}
}

var codeLine = regexp.MustCompile(`Code ([2-9][0-9A-Z]{5})`)

func (s step) code() {
	s.until(func() bool { return codeLine.MatchString(s.screen()) })
	found := codeLine.FindAllStringSubmatch(s.screen(), -1)
	code := found[len(found)-1][1]
	if slices.Contains(s.args, "lower") {
		code = strings.ToLower(code)
	}
	s.Setenv("CODE", code)
}
