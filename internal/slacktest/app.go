package slacktest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/reprise/reprise/internal/testenv"
)

// botName is what people type after "@" to mention the bot.
const botName = "reprise"

// App is what the workspace has granted the bot.
type App struct {
	Scopes   []string
	Events   []string // such as "message.im"
	Commands []string // such as "/plan"
	Home     bool     // it has a Home tab
}

// Manifest reads the app from deploy/slack-manifest.yaml.
func Manifest(t testing.TB) App {
	t.Helper()
	var manifest struct {
		Features struct {
			Home struct {
				Enabled  bool `yaml:"home_tab_enabled"`
				Messages bool `yaml:"messages_tab_enabled"`
				ReadOnly bool `yaml:"messages_tab_read_only_enabled"`
			} `yaml:"app_home"`
			Commands []struct {
				Command string
				Escape  bool `yaml:"should_escape"`
			} `yaml:"slash_commands"`
		}
		OAuth    struct{ Scopes struct{ Bot []string } } `yaml:"oauth_config"`
		Settings struct {
			SocketMode    bool `yaml:"socket_mode_enabled"`
			Interactivity struct {
				Enabled bool `yaml:"is_enabled"`
			}
			Subscriptions struct {
				Events []string `yaml:"bot_events"`
			} `yaml:"event_subscriptions"`
		}
	}
	data, err := os.ReadFile(filepath.Join(testenv.Root(), "deploy", "slack-manifest.yaml"))
	if err == nil {
		err = yaml.Unmarshal(data, &manifest)
	}
	if err != nil {
		t.Fatalf("slacktest: read the manifest: %v", err)
	}
	home, settings := manifest.Features.Home, manifest.Settings
	if !settings.SocketMode || !settings.Interactivity.Enabled || !home.Messages || home.ReadOnly {
		t.Fatal("slacktest: the manifest must enable Socket Mode, interactivity and a writable messages tab")
	}
	app := App{Scopes: manifest.OAuth.Scopes.Bot, Events: settings.Subscriptions.Events, Home: home.Enabled}
	for _, command := range manifest.Features.Commands {
		if !command.Escape {
			t.Fatalf("slacktest: %s lacks should_escape, so its text would not arrive as a message's does", command.Command)
		}
		app.Commands = append(app.Commands, command.Command)
	}
	return app
}

func (a App) may(scope string) bool { return slices.Contains(a.Scopes, scope) }

// hears reports whether the app subscribes to an event and holds the scope that it needs.
func (a App) hears(event, scope string) bool { return slices.Contains(a.Events, event) && a.may(scope) }
