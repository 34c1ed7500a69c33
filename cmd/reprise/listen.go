package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/reprise/reprise/adapters/webhook"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/inbox"
)

// loginPath is where a browser comes back to after a login to an MCP server.
const loginPath = "/oauth/callback"

// public serves what other programs and browsers send.
func (a *app) public(inboxes []*inbox.Inbox) http.Handler {
	find := func(name string) (webhook.Hook, bool) {
		hook, ok := a.Config.Webhooks[name]
		return webhook.Hook{Token: hook.Token, Secret: hook.Secret}, ok
	}
	deliver := func(ctx context.Context, name string, alert chat.Alert) error {
		unheard := inbox.ErrNoTrigger
		for _, in := range inboxes {
			if err := in.Alert(ctx, name, alert); err == nil {
				unheard = nil
			} else if !errors.Is(err, inbox.ErrNoTrigger) {
				return err
			}
		}
		return unheard
	}
	mux := http.NewServeMux()
	mux.Handle("/", webhook.Handler(find, deliver, a.Log))
	if a.tools.servers != nil {
		mux.Handle(loginPath, a.tools.servers.Callback())
	}
	return mux
}

// serveHTTP answers at the address that a config key gives, until ctx ends.
func serveHTTP(key, address string, handler http.Handler, log *slog.Logger) func(context.Context) error {
	return func(ctx context.Context) error {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			return fmt.Errorf("%w; set another address as %s in reprise.yaml", err, key)
		}
		server := &http.Server{
			Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
			ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		}
		log.Info("Listening", key, listener.Addr().String())
		defer context.AfterFunc(ctx, func() { _ = server.Close() })() // a sender that is cut off tries again
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	}
}
