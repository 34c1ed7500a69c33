package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// console is `reprise chat` between two pipes. Whoever speaks is the local user.
type console struct {
	in      io.Writer
	mu      sync.Mutex
	out     strings.Builder
	pressed map[string]bool // since a scrollback keeps its old buttons
}

func newConsole(testing.TB) stage { return &console{pressed: map[string]bool{}} }

func (*console) env() []string { return nil }

func (c *console) start(_ context.Context, bot *exec.Cmd) (err error) {
	bot.Args, bot.Stdout = append(bot.Args, "chat"), c
	if c.in, err = bot.StdinPipe(); err != nil {
		return err
	}
	return bot.Start()
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.out.Write(p)
}

func (c *console) screen() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.out.String()
}

func (c *console) say(_, text string, _ bool) { fmt.Fprintln(c.in, text) }

func (c *console) press(who, label string, times int) error {
	twins := regexp.MustCompile(`(?m)^`+label+`: (!.*)$`).FindAllStringSubmatch(c.screen(), -1)
	if len(twins) == 0 || c.pressed[twins[len(twins)-1][1]] {
		return errors.New("no such button")
	}
	twin := twins[len(twins)-1]
	c.pressed[twin[1]] = true
	for range times {
		c.say(who, twin[1], true)
	}
	return nil
}

func (*console) upload(string, string, string, []byte) { panic("a terminal has no attachments") }

func (c *console) file(suffix string) (data []byte) {
	for _, path := range regexp.MustCompile(`(?m)/\S+/downloads/\S+$`).FindAllString(c.screen(), -1) {
		if strings.HasSuffix(path, suffix) {
			data, _ = os.ReadFile(path)
		}
	}
	return data
}

func (c *console) confide(who, value string) error {
	key := fmt.Sprint("secret ", strings.Count(c.screen(), "Send the value"))
	if key == "secret 0" || c.pressed[key] {
		return errors.New("not asked")
	}
	c.pressed[key] = true
	c.say(who, value, true)
	return nil
}
