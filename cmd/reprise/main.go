// Reprise is a chat-ops agent: explore once with a model, review the plan, and replay it without one.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/config"
)

type commandLine struct {
	globals

	ShowVersion kong.VersionFlag `name:"version" help:"Print the version."`

	Init     initCommand     `cmd:"" help:"Answer a few questions, and get a config file."`
	Doctor   doctorCommand   `cmd:"" help:"Check the setup, and say how to fix what is wrong."`
	Chat     chatCommand     `cmd:"" help:"Talk to the bot in this terminal."`
	Serve    serveCommand    `cmd:"" help:"Connect to each platform that has credentials."`
	Run      runCommand      `cmd:"" help:"Replay a plan, with no model."`
	Verify   verifyCommand   `cmd:"" help:"Check a bundle of evidence, offline."`
	Audit    auditCommand    `cmd:"" help:"Check or export the audit log."`
	Plan     planCommand     `cmd:"" help:"Check, save and compare plans."`
	Schedule scheduleCommand `cmd:"" help:"Try out a schedule."`
	Vault    vaultCommand    `cmd:"" help:"Manage the operator's secrets and the master key."`
	Backup   backupCommand   `cmd:"" help:"Write all stored data to one archive, also while serving."`
	Restore  restoreCommand  `cmd:"" help:"Fill an empty database, SQLite or Postgres, from a backup."`
	Version  versionCommand  `cmd:"" help:"Print the version."`
}

type globals struct {
	Config string `placeholder:"FILE" help:"The config file. Default: REPRISE_CONFIG, or reprise.yaml in your config folder."`
}

func (g globals) load() (*config.Config, error) {
	c, err := config.Load(g.Config, os.Getenv)
	return c, invalid(err)
}

// The exit codes.
const (
	exitFailed  = 1
	exitInvalid = 2 // or refused
)

// exitError ends the program with a code. If it wraps nothing, the cause has been shown.
type exitError struct {
	error
	code int
}

// invalid marks an error in what the user gave.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{err, exitInvalid}
}

func main() {
	confine.Init()
	err := run(os.Args[1:])
	if err == nil {
		return
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		exit = &exitError{err, exitFailed}
	}
	if exit.error != nil {
		fmt.Fprintln(os.Stderr, "reprise:", exit.error)
	}
	os.Exit(exit.code)
}

func run(args []string) error {
	var line commandLine
	parser := kong.Must(&line, kong.Name("reprise"), kong.Vars{"version": versionLine()},
		kong.Description("Explore once with a model. Review the plan. Replay it without one."))
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(1, len(args)):], "--help")
	}
	curled := regexp.MustCompile(`^[–—]-?([a-z][a-z-]+(=|$))`) // what editors make of a flag's two hyphens
	for i, arg := range args {
		args[i] = curled.ReplaceAllString(arg, "--$1")
	}
	command, err := parser.Parse(args)
	if err != nil {
		return invalid(fmt.Errorf("%w; see reprise --help", err))
	}
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if command.Command() != "serve" { // which reloads on it
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	command.BindTo(ctx, (*context.Context)(nil))
	return command.Run(line.globals)
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println(versionLine())
	return err
}

// version is set by the linker, for a release.
var version string

func versionLine() string { return "reprise " + release() }

func release() string {
	info, _ := debug.ReadBuildInfo() // a module build always has it
	return cmp.Or(version, info.Main.Version)
}
